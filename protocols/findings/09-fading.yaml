version: 1
title: The illusion fades slowly
people: Ownership is gone within 66 s of the last stroke.
sources:
  - {cite: "Finotti, Garofalo, Costantini & Proffitt, 2023", second_hand: true}
criterion: More than half of the drift remains after 5 s, and ownership has decreased after 60 s.
note: The hand stays in view during the wait.
protocol: protocols/waits.yaml
quantities:
  at_once:
    label: Drift at once
    unit: cm
    mean: {measure: drift_cm, where: {probe_delay_s: 0}}
  later:
    label: Drift after 5 s
    unit: cm
    mean: {measure: drift_cm, where: {probe_delay_s: 5}}
  left:
    label: Share of the drift after 5 s
    ratio: [later, at_once]
    above: 0.5
  fall:
    label: Fall in ownership after 60 s
    mean: {measure: ownership, where: {probe_delay_s: 0}, minus: {probe_delay_s: 60}}
    above: 0
    clearly: true
plot:
  label: Ownership
  along: probe_delay_s
  across: Wait (s)
  series:
    sync: {measure: ownership}
