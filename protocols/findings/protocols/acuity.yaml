# Four trials of synchronous stroking, each after five localizations of the resting hand.
version: 1
paradigm: rhi
rhi: {probes: 5, probe_sd: true}
design:
  factors:
    position: [left, right]
    stimulation: [sync]
  repetitions: 2
agent: {model: embodied}
simulation: {subjects: 250}
