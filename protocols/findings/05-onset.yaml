version: 1
title: The illusion takes time to develop
people: Ownership sets in during the first 19 s of stroking, and then grows much more slowly.
sources:
  - {cite: "Finotti, Garofalo, Costantini & Proffitt, 2023", second_hand: true}
criterion: Drift reaches half of its final value after 8 to 40 s.
note: The final drift is that after 120 s, the length of that study's stroking. The human figure refers to ownership.
protocol: protocols/durations.yaml
quantities:
  final:
    label: Final drift
    unit: cm
    mean: {measure: drift_cm, where: {duration_s: 120}}
  half:
    label: Time to half of it
    unit: s
    people: about 19
    halfway: {measure: drift_cm, along: duration_s}
    at_least: 8
    at_most: 40
plot:
  label: Drift towards the hand (cm)
  along: duration_s
  across: Stroking (s)
  series:
    sync: {measure: drift_cm}
