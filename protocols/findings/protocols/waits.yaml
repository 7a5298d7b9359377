# Synchronous stroking, and a wait before the probes and ratings.
version: 1
paradigm: rhi
design:
  factors:
    position: [left, right]
    stimulation: [sync]
    probe_delay_s: [0, 5, 60]
agent: {model: embodied}
simulation: {subjects: 80}
