version: 1
title: The object must look like a hand
people: People felt ownership of a realistic hand, and of no wooden object, from a plain block to a wooden hand.
sources:
  - {cite: "Tsakiris, Carpenter, James & Fotopoulou, 2010", second_hand: true}
criterion: Ownership of an object is no higher than ownership in async.
protocol: protocols/looks.yaml
quantities:
  object:
    label: Ownership of an object, in sync
    mean: &object {measure: ownership, where: {condition: object}}
  async:
    label: Ownership of a hand, in async
    mean: &async {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: async}}
  excess:
    label: Object minus async
    difference: [object, async]
    at_most: 0
plot:
  label: Ownership
  series:
    sync: {protocol: protocols/stroking.yaml, measure: ownership, where: {stimulation: sync}}
    object: *object
    async: *async
