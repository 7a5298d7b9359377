version: 1
title: The hand's posture must be plausible
people: The illusion survives a small turn of the hand, and not one of 180°.
sources:
  - {cite: "Kilteni, Maselli, Kording & Slater, 2015", second_hand: true}
criterion: Ownership of a hand rotated by 180° is no higher than ownership in async.
protocol: protocols/looks.yaml
quantities:
  turned:
    label: Ownership at 180°, in sync
    mean: &turned {measure: ownership, where: {condition: reversed}}
  async:
    label: Ownership in async, unturned
    mean: &async {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: async}}
  excess:
    label: 180° minus async
    difference: [turned, async]
    at_most: 0
plot:
  label: Ownership
  series:
    sync: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}}
    20°: {measure: ownership, where: {condition: askew}}
    180°: *turned
    async: *async
