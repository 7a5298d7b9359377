# 30 s of stroking, after which the real hand and the rubber hand are each localized three times.
version: 1
paradigm: rhi
rhi: {seen_probes: 3, items: []}
design:
  factors:
    position: [left, right]
    stimulation: [sync, async]
agent: {model: embodied}
simulation: {subjects: 200}
