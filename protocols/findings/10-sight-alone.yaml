version: 1
title: Vision alone has an effect
people: >-
  With no stroking, drift had d = 0.48, and 73% felt ownership before any touch (Samad and colleagues). Rohde and
  colleagues found as much drift as in sync.
sources:
  - cite: Samad, Chung & Shams, 2015
  - {cite: "Rohde, Di Luca & Ernst, 2011", second_hand: true}
criterion: Without stroking, drift is above 0, and ownership lies between its values in async and sync.
protocol: protocols/stroking.yaml
quantities:
  drift:
    label: Drift with sight alone
    unit: cm
    mean: &drift {measure: drift_cm, where: {stimulation: none}}
    above: 0
    clearly: true
  d:
    label: Its d
    people: "0.48"
    d: *drift
  over_async:
    label: Ownership, sight alone minus async
    mean: {measure: ownership, where: {stimulation: none}, minus: {stimulation: async}}
    above: 0
    clearly: true
  under_sync:
    label: Ownership, sync minus sight alone
    mean: {measure: ownership, where: {stimulation: sync}, minus: {stimulation: none}}
    above: 0
    clearly: true
plot:
  label: Ownership
  along: stimulation
  series:
    all: {measure: ownership}
