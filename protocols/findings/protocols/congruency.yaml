# Four rounds of 30 s of stroking, each followed by 32 congruency trials at the same rubber hand.
version: 1
task_order: interleaved
tasks:
  - name: stroking
    paradigm: rhi
    rhi: {probes: 0, items: []}
    design:
      factors: {position: [right], stimulation: [sync, async]}
      block_by: stimulation
      repetitions: 2
      blocks: 4
  - name: congruency
    paradigm: cce
    design:
      factors: {shown: [rubber]}
      repetitions: 16
      blocks: 4
simulation: {subjects: 120}
