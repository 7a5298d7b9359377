# Synchronous stroking of several lengths. The criterion's 8 and 40 s are among them.
version: 1
paradigm: rhi
design:
  factors:
    position: [left, right]
    stimulation: [sync]
    duration_s: [4, 8, 20, 40, 120]
agent: {model: embodied}
simulation: {subjects: 100}
