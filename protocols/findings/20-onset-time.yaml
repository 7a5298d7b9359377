version: 1
title: Ownership of a moving hand is reported after about 23 s
people: >-
  In a study of 117 people, ownership was reported after 22.8 s of active and 23.2 s of passive movement. The 90th
  percentiles were 50 and 50.6 s.
sources:
  - {cite: "Kalckert & Ehrsson, 2017", second_hand: true}
criterion: >-
  Among responders, with either kind of movement, the mean onset is 16 to 32 s and its 90th percentile is 35 to 70 s.
  The two means differ by at most 5 s.
note: >-
  The ranges are a factor of about 1.4 around the human figures. A responder's mean rating of ownership is 1 or
  more. A trial with no press in two minutes has no onset.
protocol: protocols/moving-onset.yaml
among: {measure: ownership, reaches: 1}
quantities:
  active:
    label: Mean onset, active
    unit: s
    people: "22.8"
    mean: &active {measure: onset_time, where: {movement: active}}
    at_least: 16
    at_most: 32
  passive:
    label: Mean onset, passive
    unit: s
    people: "23.2"
    mean: &passive {measure: onset_time, where: {movement: passive}}
    at_least: 16
    at_most: 32
  gap:
    label: Their absolute difference
    unit: s
    people: "0.4"
    gap: [active, passive]
    at_most: 5
  late_active:
    label: 90th percentile, active
    unit: s
    people: "50"
    quantile: {measure: onset_time, where: {movement: active}, probability: 0.9}
    at_least: 35
    at_most: 70
  late_passive:
    label: 90th percentile, passive
    unit: s
    people: "50.6"
    quantile: {measure: onset_time, where: {movement: passive}, probability: 0.9}
    at_least: 35
    at_most: 70
plot:
  label: Onset of ownership (s)
  series: {active: *active, passive: *passive}
