# Synchronous stroking at four distances.
version: 1
paradigm: rhi
design:
  factors:
    position: [left, right]
    stimulation: [sync]
    offset_cm: [5, 15, 25, 45]
agent: {model: embodied}
simulation: {subjects: 100}
