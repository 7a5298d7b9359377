# 30 s of stroking, after which a knife strikes the rubber hand.
version: 1
paradigm: rhi
rhi: {threat: {}, probes: 0, items: []}
design:
  factors:
    position: [right]
    stimulation: [sync, async]
agent: {model: embodied}
simulation: {subjects: 200}
