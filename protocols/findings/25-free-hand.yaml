version: 1
title: A free hand moves towards the rubber hand
people: A hidden hand that could slide moved towards the rubber hand during synchronous stroking only. That is weak evidence.
sources:
  - {cite: "Asai, 2015", second_hand: true}
criterion: >-
  In sync, the hand moves at least 0.1 cm towards the rubber hand, and clearly further than in async. In async it
  moves at most half as far.
note: >-
  Both limits are ours. The half allows for a movement in async that a small study would not detect. This finding is
  at odds with finding 15, in which the force hardly depends on synchrony.
protocol: protocols/free-hand.yaml
quantities:
  sync:
    label: Movement in sync
    unit: cm
    mean: &sync {measure: movement_cm, where: {stimulation: sync}}
    at_least: 0.1
  async:
    label: Movement in async
    unit: cm
    mean: &async {measure: movement_cm, where: {stimulation: async}}
  difference:
    label: Sync minus async
    unit: cm
    difference: [sync, async]
    above: 0
    clearly: true
  ratio:
    label: Async over sync
    ratio: [async, sync]
    at_most: 0.5
plot:
  label: Movement towards the hand (cm)
  series: {sync: *sync, async: *async}
