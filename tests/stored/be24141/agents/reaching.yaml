version: 1
name: reaching
paradigm: reaching
seed: 11
reaching:
  hand: left
  arm:
    upper_arm_m: 0.3595
    forearm_m: 0.3694
    abduction_deg: 31.218
    from_midline_m: 0.3
  camera:
    field_of_view_deg: 80.0
    down_deg: 52.0
    outward_deg: 38.0
    roll_deg: 0.0
    place_m:
    - 0.0
    - 0.0
    - 0.0
  duration_s: 8.0
  close_deg:
  - 1.0
  - 8.0
  far_deg:
  - 8.0
  - 18.0
  tolerance_cm: 1.0
design:
  factors: {}
  between: []
  given: []
  conditions: {}
  staircases: {}
  sessions: []
  repetitions: 1
  blocks: 1
  block_by:
  break_s: 30.0
  practice:
    trials: 0
    accuracy: 0.0
    rounds: 3
  order: shuffle
  max_run:
  repeat_void: 2
agent:
  model: embodied
  parameters:
    location_noise_cm: 1.0
    rating_noise: 0.6
    agrees_with:
    - ownership
    - embodiment
    - illusion
    - location
    - referral
    - touch
    visual_model: decoder
    weights:
    ownership_prior: 0.6
    distance_sd_cm: 20.0
    turn_sd_deg: 45.0
    mismatch_sd: 0.1
    touch_weight: 1.0
    synchrony_sd_s: 0.12
    unrelated_sd_s: 0.5
    stray_strokes: 0.02
    evidence_rate: 0.4
    evidence_fading_s: 30.0
    proprioceptive_variance: 0.1
    visual_variance: 6.0
    goal_variance: 0.02
    offset_variance: 1.5
    recalibration_s: 30.0
    action_gain: 12.0
    action_damping: 6.0
    max_speed_deg_s: 60.0
  spread:
    ownership_prior: 1.7
    touch_weight: 0.2
    visual_variance: 0.8
    synchrony_sd_s: 0.2
    location_noise_cm: 0.3
  groups: {}
  twins: {}
simulation:
  subjects: 1
  step_s: 0.05
  trace_hz: 10.0
  unity:
sitting:
  consent:
  - "You are invited to take part in a study of how people perceive their own body.\n\
    \nTaking part is your choice. You may take a break or stop at any time, without
    giving a reason. Your answers are stored under a code, not under your name. If
    you answer aloud, your voice is recorded, and the recordings are kept apart from
    the other data.\n\nPlease ask the experimenter if anything is unclear."
  questions:
    handedness:
      text: Which hand do you mostly use?
      options:
        left: Left
        right: Right
        ambidextrous: Both alike
      low: 0
      high: 999
      optional: false
    age:
      text: How old are you, in years?
      options: {}
      low: 1
      high: 120
      optional: true
    sex:
      text: What is your sex?
      options:
        female: Female
        male: Male
        other: Other
      low: 0
      high: 999
      optional: true
  instructions:
  debrief:
  - "That was all. Thank you for taking part.\n\nThe study asks how the brain joins
    sight and touch into a sense of the body. The experimenter will gladly answer
    your questions."
  words: {}
  phrases:
    proceed: Press the space bar or click to go on.
    consent: Do you agree to take part?
    agree: I agree
    decline: I do not agree
    declined: Nothing about you has been stored. Thank you for coming.
    skip: I prefer not to say
    choose: Click your answer, or choose it with the arrow keys and press the 
      space bar.
    number: Type the number and press Enter.
    number_skip: If you prefer not to say, only press Enter.
    locate: Move the line with the mouse or the arrow keys. Then click, or press
      the space bar.
    slide: Click on the line, or move the mark with the arrow keys and press the
      space bar.
    answer_no: No
    answer_yes: Yes
    keys: 'Answer with these keys:'
    speak: 'Answer aloud, with one of these words:'
    pointer: The hand follows the pointer. Move back to start, forward to reach,
      and sideways to turn it.
    silence: Please be silent for a moment.
    voice: Please say any word, to test the microphone.
    practice: First, some practice.
    practice_again: Let us practise once more.
    practice_failed: Please call the experimenter.
    begin: The experiment begins here.
    rest: Take a break.
    paused: Paused.
    wait: Please wait for the experimenter.
    right: Correct
    wrong: Wrong
    touch: Touch
  font:
  between_trials_s: 0.5
analysis:
  exclusions:
    rt_min_s: 0.15
    rt_max_s:
    rt_sd:
    min_accuracy:
    trial_sd:
    subject_sd:
    non_responders: false
  models: {}
  factors: []
  covariates: []
  measures: {}
  responders:
    measure:
    at_least:
    where:
