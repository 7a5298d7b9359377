# Synchronous stroking of a rotated hand, or of an object.
version: 1
paradigm: rhi
rhi: {probes: 0}
design:
  factors:
    position: [left, right]
    stimulation: [sync]
  conditions:
    askew: {turn_deg: 20}
    reversed: {turn_deg: 180}
    object: {shown: object}
agent: {model: embodied}
simulation: {subjects: 100}
