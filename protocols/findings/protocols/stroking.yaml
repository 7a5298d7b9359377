# 30 s of stroking, or of vision alone, with a hand 15 cm to either side.
version: 1
paradigm: rhi
design:
  factors:
    position: [left, right]
    stimulation: [sync, async, none]
  repetitions: 2
  blocks: 2
agent: {model: embodied}
simulation: {subjects: 200}
