version: 1
title: The force hardly depends on synchrony
people: The push did not differ significantly between sync and async. That is weak evidence.
sources:
  - {cite: "Lanillos, Franklin, Maselli & Franklin, 2021", second_hand: true}
criterion: >-
  The ratio of async to sync is closer to 1 for attempted acceleration than for drift, by at least 0.2.
  The push is no smaller in sync than in async.
protocol: protocols/stroking.yaml
quantities:
  push_sync:
    label: Push in sync
    unit: cm/s²
    mean: &sync {measure: attempted_acceleration, where: {stimulation: sync}, times: 100}
  push_async:
    label: Push in async
    unit: cm/s²
    mean: &async {measure: attempted_acceleration, where: {stimulation: async}, times: 100}
  drift_sync:
    label: Drift in sync
    unit: cm
    mean: {measure: drift_cm, where: {stimulation: sync}}
  drift_async:
    label: Drift in async
    unit: cm
    mean: {measure: drift_cm, where: {stimulation: async}}
  push: {label: "Push, async over sync", ratio: [push_async, push_sync]}
  drift: {label: "Drift, async over sync", ratio: [drift_async, drift_sync]}
  push_gap: {label: The push's ratio from 1, gap: [push, 1]}
  drift_gap: {label: The drift's ratio from 1, gap: [drift, 1]}
  nearer:
    label: The push is nearer 1 by
    difference: [drift_gap, push_gap]
    at_least: 0.2
  surplus:
    label: Push in sync minus async
    unit: cm/s²
    difference: [push_sync, push_async]
    at_least: 0
plot:
  label: Push towards the hand (cm/s²)
  series: {sync: *sync, async: *async}
