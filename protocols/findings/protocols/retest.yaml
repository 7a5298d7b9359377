# Two synchronous trials at 8 cm, each with one localization before and one after.
version: 1
paradigm: rhi
rhi: {offset_cm: 8, probes: 1}
design:
  factors:
    position: [right]
    stimulation: [sync]
  repetitions: 2
  blocks: 2
agent: {model: embodied}
simulation: {subjects: 400}
