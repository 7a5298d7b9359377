version: 1
title: The crossmodal congruency effect is larger at an owned hand
people: >-
  Lights on a rubber hand interfered more with naming a touched finger after synchronous than after asynchronous
  stroking, when the stroking was interleaved with the trials.
sources:
  - {cite: "Zopf, Savage & Williams, 2010", second_hand: true}
criterion: The congruency effect is clearly positive after synchronous stroking, and clearly larger than after asynchronous stroking.
note: >-
  The study found this with stroking between single trials, and did not report it with stroking before a block.
  Here the stroking alternates with blocks of 32 trials, and an agent must carry its ownership over to them.
protocol: protocols/congruency.yaml
quantities:
  sync:
    label: Effect after sync
    unit: ms
    mean: &sync
      task: congruency
      measure: response_time
      where: {congruent: incongruent, stimulation: sync}
      minus: {congruent: congruent}
      times: 1000
    above: 0
    clearly: true
  async:
    label: Effect after async
    unit: ms
    mean: &async
      task: congruency
      measure: response_time
      where: {congruent: incongruent, stimulation: async}
      minus: {congruent: congruent}
      times: 1000
  difference:
    label: Sync minus async
    unit: ms
    difference: [sync, async]
    above: 0
    clearly: true
plot:
  label: Congruency effect (ms)
  series: {sync: *sync, async: *async}
