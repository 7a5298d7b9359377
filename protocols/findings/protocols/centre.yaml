# The rubber hand lies where the real one is.
version: 1
paradigm: rhi
design:
  factors:
    position: [center]
    stimulation: [sync]
agent: {model: embodied}
simulation: {subjects: 100}
