# The aCCE as Weigert, Lohmann and Butz (2021) model it. docs/understand-acce-agents.md lists how the paper was interpreted.
# `yokelab fit acce-weigert2021 DATASET` repeats its analysis on these or any other aCCE data.
version: 1
name: acce-weigert2021
paradigm: acce
seed: 0

acce:                         # the paper gives no distances or durations: the defaults are yokelab's
  hand: right
  early_s: 0.25
  cursor_offset_cm: 0         # the predictable mapping, which is the condition that it fits
  cursor_turn_deg: 0

design:                       # 24 conditions, six trials each
  repetitions: 6
  blocks: 3
  order: shuffle
  repeat_void: 0

agent:
  model: free_energy
  parameters:                 # the paper does not report its fitted values: these are yokelab's
    tactile_precision: 0.1
    visual_precision: 0.1
    integration: 0.085
    threshold: 0.095
    non_decision_s: 0.43
    mapping_curvature: 0      # eq. 1 is linear in distance
  spread: {}                  # one agent represents all the participants

simulation:
  subjects: 21
  trace_hz: 50

analysis:
  exclusions:                 # every trial with a response is included
    rt_min_s: null
