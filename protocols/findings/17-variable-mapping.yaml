version: 1
title: A variable mapping reduces the congruency effect at movement onset
people: When the seen hand's mapping varied, the congruency effect fell at movement onset in particular.
sources:
  - {cite: "Lohmann, Belardinelli & Butz, 2019", second_hand: true}
criterion: >-
  A variable mapping reduces the congruency effect, in ms, more at movement onset than at either other SOA.
note: The size of the displacement is ours. Each subject completes both mappings.
protocol: protocols/grasping.yaml
quantities:
  fixed_early:
    label: Fixed mapping, early
    unit: ms
    mean: &early
      measure: response_time
      where: {congruent: incongruent, soa: early}
      minus: {congruent: congruent}
      times: 1000
  variable_early:
    label: Variable mapping, early
    unit: ms
    mean: {<<: *early, protocol: protocols/grasping-displaced.yaml}
  fixed_onset:
    label: Fixed mapping, onset
    unit: ms
    mean: &onset
      measure: response_time
      where: {congruent: incongruent, soa: onset}
      minus: {congruent: congruent}
      times: 1000
  variable_onset:
    label: Variable mapping, onset
    unit: ms
    mean: {<<: *onset, protocol: protocols/grasping-displaced.yaml}
  fixed_midway:
    label: Fixed mapping, midway
    unit: ms
    mean: &midway
      measure: response_time
      where: {congruent: incongruent, soa: midway}
      minus: {congruent: congruent}
      times: 1000
  variable_midway:
    label: Variable mapping, midway
    unit: ms
    mean: {<<: *midway, protocol: protocols/grasping-displaced.yaml}
  early: {label: "Fall, early", unit: ms, difference: [fixed_early, variable_early]}
  midway: {label: "Fall, midway", unit: ms, difference: [fixed_midway, variable_midway]}
  onset:
    label: Fall at onset
    unit: ms
    difference: [fixed_onset, variable_onset]
    above: 0
    clearly: true
  over_early:
    label: Fall at onset minus early
    unit: ms
    difference: [onset, early]
    above: 0
    clearly: true
  over_midway:
    label: Fall at onset minus midway
    unit: ms
    difference: [onset, midway]
    above: 0
    clearly: true
plot:
  label: Congruency effect (ms)
  along: soa
  series:
    fixed: &effect {measure: response_time, where: {congruent: incongruent}, minus: {congruent: congruent}, times: 1000}
    variable: {<<: *effect, protocol: protocols/grasping-displaced.yaml}
