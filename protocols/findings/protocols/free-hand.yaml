# 30 s of stroking, with a hidden hand that is free to move.
version: 1
paradigm: rhi
rhi: {free_hand: true, probes: 0, items: []}
design:
  factors:
    position: [left, right]
    stimulation: [sync, async]
agent: {model: embodied}
simulation: {subjects: 160}
