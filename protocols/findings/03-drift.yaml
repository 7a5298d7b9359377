version: 1
title: The felt hand drifts towards the rubber hand
people: The felt hand drifts 1 to 2 cm towards the rubber hand, with d = 1.02 in sync and 0.59 in async.
sources:
  - cite: Samad, Chung & Shams, 2015
criterion: >-
  Drift in sync is 1 to 3 cm on both sides, and the sides agree within a factor of 1.5. Drift in async is 10
  to 70% of that, and d is below 2.
note: d uses each subject's mean of four trials, so pointing noise lowers it little.
protocol: protocols/stroking.yaml
quantities:
  left:
    label: Drift to a hand on the left
    unit: cm
    people: 1 to 2
    mean: {measure: drift_cm, where: {stimulation: sync, position: left}}
    at_least: 1
    at_most: 3
  right:
    label: Drift to a hand on the right
    unit: cm
    people: 1 to 2
    mean: {measure: drift_cm, where: {stimulation: sync, position: right}}
    at_least: 1
    at_most: 3
  sides:
    label: Left over right
    ratio: [left, right]
    at_least: 0.666667
    at_most: 1.5
  sync:
    label: Drift in sync
    unit: cm
    mean: &sync {measure: drift_cm, where: {stimulation: sync}}
  async:
    label: Drift in async
    unit: cm
    mean: &async {measure: drift_cm, where: {stimulation: async}}
  share:
    label: Async over sync
    ratio: [async, sync]
    at_least: 0.1
    at_most: 0.7
  d:
    label: d in sync
    people: "1.02"
    d: *sync
    below: 2
plot:
  label: Drift towards the hand (cm)
  along: position
  series: {sync: *sync, async: *async}
