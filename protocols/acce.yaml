# The anticipatory crossmodal congruency task, with the free-energy agent.
# `yokelab check acce --resolved` prints every key; docs/write-a-protocol.md explains them.
version: 1
name: acce
paradigm: acce
seed: 0                       # with a subject's slot, it determines the trial order and all noise

acce:
  hand: right
  distance_cm: 30             # from the start to the bottle
  foreperiod_s: [0.5, 1.0]    # from reaching the start to the bottle's appearance
  early_s: 0.25               # from the bottle to the early stimulation; the other two follow the reach
  stimulation_s: 0.2          # the duration of the vibration and the light
  response_timeout_s: 2.5
  cursor_offset_cm: 0         # the maximum offset of the virtual hand, drawn for each trial

design:
  factors:                    # leave out a level to drop it
    orientation: [upright, inverted]
    distractor: [left, right]
    finger: [thumb, index]
    soa: [early, onset, midway]
  repetitions: 6              # trials in each cell
  blocks: 3
  break_s: 30
  practice: {trials: 12, accuracy: 0.75, rounds: 3}
  order: shuffle              # or latin_square, or fixed
  max_run: 4                  # the maximum number of consecutive trials with one level in a block
  repeat_void: 2              # maximum repeats of an invalid trial (such as a false start), at the block's end

agent:
  model: free_energy          # or diffusion
  parameters:
    tactile_precision: 0.1
    visual_precision: 0.1
    integration: 0.085        # k_i; 0 gives no congruency effect
    threshold: 0.095
    non_decision_s: 0.43
    mapping_curvature: 0      # 0 is linear in distance; higher makes the effect grow more over the SOAs
  spread:                     # between-subject SDs on the log scale
    tactile_precision: 0.1
    integration: 0.3
    threshold: 0.1
    non_decision_s: 0.15
    planning_s: 0.12
    goal_precision: 0.15

simulation:
  subjects: 21
  trace_hz: 50                # the sampling rate of the stored reach

sitting:                      # the participant's text outside the trials, in any language; see docs/collect-data.md
  # consent: [Put the text that your ethics board approved here, one entry per page.]
  instructions:
    - Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in
      one smooth movement.
    - If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand
      and grasp it with your thumb down.
    - At some moment your thumb or your index finger will vibrate. Report which one, as quickly and
      accurately as you can, and finish the reach. Watch the bottle, but ignore its lights.
  words: {thumb: Thumb, index: Index finger}

analysis:
  exclusions:                 # applied in the report, with a count; the stored data never change
    rt_min_s: 0.15
    rt_max_s: null
    rt_sd: null               # such as 3, for SDs from the subject's mean in that cell
    min_accuracy: null        # such as 0.75, to exclude a whole subject
  models: {}                  # lme4 formulas by measure, instead of the default models
