version: 1
name: Stored release
seed: 0
design:
  sessions: []
simulation:
  subjects: 2
sitting:
  consent:
  - "You are invited to take part in a study of how people perceive their own body.\n\
    \nTaking part is your choice. You may take a break or stop at any time, without
    giving a reason. Your answers are stored under a code, not under your name.\n\n\
    If anything is unclear, please ask the researchers before you agree."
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
  debrief:
  - "That was all. Thank you for taking part.\n\nThe study asks how the brain joins
    sight and touch into a sense of the body. The researchers will gladly answer your
    questions."
  language: en
  instructions: []
analysis:
  correction: holm
  exclusions:
    subjects: {}
  hypotheses:
  - task: illusion
    measure: ownership
    term: stimulation
    levels:
    where: {}
    expect:
    equivalence:
task_order: fixed
tasks:
- name: window
  paradigm: simultaneity
  simultaneity:
    hand: left
    foreperiod_s:
    - 1.0
    - 1.5
    anticipation_s: 0.0
    response_timeout_s: 5.0
    timing_tolerance_s: 0.01
    feedback:
      duration_s: 0.8
      correct: Correct
      wrong: Wrong
      miss: Please answer sooner
      early: You answered too early
    pair: flash_touch
    delay_s: 0.0
    stimulus_s: 0.05
    flash_cm: 3.0
    tone_hz: 1000.0
    tone_level: 0.1
  design:
    factors:
      delay_s:
      - -0.3
      - 0
      - 0.3
    between: []
    given: []
    conditions: {}
    staircases: {}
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
    revision: 2
    parameters:
      location_noise_cm: 0.74
      rating_noise: 0.8
      agrees_with:
      - ownership
      - embodiment
      - illusion
      - location
      - referral
      - touch
      visual_model: decoder
      weights:
      tactile_precision: 0.1
      visual_precision: 0.1
      integration: 0.085
      threshold: 0.095
      non_decision_s: 0.43
      planning_s: 0.3
      planning_variability: 0.15
      position_precision: 2.0
      goal_precision: 0.25
      offset_tolerance_cm: 4.0
      turn_tolerance_deg: 30.0
      ownership_prior: 0.6
      distance_sd_cm: 23.0
      turn_sd_deg: 45.0
      mismatch_sd: 0.06
      synchrony_sd_s: 0.072
      weber_fraction: 0.245
      pss_s: -0.01
      unrelated_sd_s: 0.348
      simultaneity_prior: 0.63
      common_cause_prior: 0.74
      window_noise: 0.5
      touch_weight: 1.0
      stray_strokes: 0.45
      evidence_rate: 0.4
      evidence_fading_s: 15.0
      build_up_s: 12.5
      agency_prior: 0.9
      proprioceptive_variance: 0.1
      visual_variance: 6.0
      goal_variance: 0.02
      offset_variance: 2.15
      recalibration_s: 30.0
      resting_drift_cm: 0.0
      drift_noise_cm: 2.1
      visual_recalibration: 0.5
      direction_weight: 0.42
      direction_retention: 0.5
      action_gain: 12.0
      action_damping: 6.0
      max_speed_deg_s: 60.0
      peripersonal_cm: 32.0
      distractor_range_cm: 15.0
      rating_bias: 0.3
      control_weight: 0.26
      threat_gain_us: 1.0
    spread:
      ownership_prior: 2.0
      synchrony_sd_s: 0.13
      pss_s: 0.01
      simultaneity_prior: 0.25
      common_cause_prior: 0.3
      touch_weight: 0.2
      stray_strokes: 2.0
      build_up_s: 0.75
      agency_prior: 1.0
      visual_variance: 0.75
      resting_drift_cm: 1.9
      direction_weight: 1.4
      peripersonal_cm: 0.2
      distractor_range_cm: 0.2
      location_noise_cm: 0.2
      rating_bias: 0.6
      control_weight: 1.2
      threat_gain_us: 0.5
      integration: 0.3
      threshold: 0.1
      non_decision_s: 0.15
      planning_s: 0.12
      goal_precision: 0.15
    groups: {}
    twins: {}
  simulation:
    step_s: 0.05
    trace_hz: 1.0
    environment:
    unity:
  sitting:
    translations: {}
    experimenter_enters: []
    instructions:
    words: {}
    phrases:
      proceed: Press the space bar or click to go on.
      consent: Do you agree to take part?
      agree: I agree
      decline: I do not agree
      declined: Nothing about you has been stored. Thank you for your interest.
      recording: You will give some answers aloud, and your voice will be 
        recorded. The recordings are kept apart from the other data.
      skip: I prefer not to say
      choose: Click your answer, or choose it with the arrow keys and press the 
        space bar.
      number: Type the number and press Enter.
      number_skip: If you prefer not to say, only press Enter.
      locate: Move the line with the mouse or the arrow keys. Then click, or 
        press the space bar.
      locate_keys: Keep your hand still. Move the line with the arrow keys, and 
        press the space bar.
      slide: Click on the line, or move the mark with the arrow keys and press 
        the space bar.
      answer_no: No
      answer_yes: Yes
      keys: 'Answer with these keys:'
      speak: 'Answer aloud, with one of these words:'
      pointer: The hand follows the pointer. Move back to start, forward to 
        reach, and sideways to turn it.
      left_hand: This task uses your left hand.
      right_hand: This task uses your right hand.
      planar_pointer: Hold the mouse in your hidden hand. Use your other hand 
        for the keys.
      silence: Please be silent for a moment.
      voice: Please say any word, to test the microphone.
      practice: First, some practice.
      practice_again: Let us practise once more.
      practice_failed: Please call the experimenter.
      begin: The experiment begins here.
      next_task: The next part begins here.
      begin_task: The task begins here.
      rest: Take a break.
      paused: Paused.
      wait: Please wait for the experimenter.
      right: Correct
      wrong: Wrong
      touch: Touch
      say: Say your answer aloud.
      page: Click your answers, or use the arrow keys and Enter.
      missing: Please answer the highlighted questions.
      optional: (optional)
      back: Back
      next: Next
      finish: Finish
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
    curves: {}
    change_from:
    responders:
      measure:
      at_least:
      where:
    genuine: {}
  keep_position: false
- name: illusion
  paradigm: rhi
  rhi:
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
      arm_model: simple
    offset_cm: 15.0
    poses: []
    shown: hand
    turn_deg: 0.0
    visual_noise: 0.0
    duration_s: 2.0
    baseline_s: 1.0
    first_stroke_s: 1.0
    stroke_interval_s: 2.0
    stroke_jitter_s: 0.0
    stroke_s: 0.2
    sync_delay_s:
    - 0.0
    - 0.1
    async_delay_s:
    - 0.0
    - 1.0
    delay_s:
    onset_button: false
    proprioceptive_noise_deg: 0.0
    free_hand: false
    probe_delay_s: 0.0
    threat:
    probes: 1
    probe_sd: false
    seen_probes: 0
    probe_range_cm: 25
    ruler:
    answer_timeout_s: 60.0
    move_text: Lift your hand and move your fingers. Then rest it in its place 
      again.
    probe_text: Move the line to where you feel the middle of your hidden hand.
    seen_probe_text: Move the line to where you saw the middle of the hand.
    items:
    - about: ownership
      text: The hand that I saw seemed to be my own.
      name:
      subscale:
      reversed: false
      scale:
    - about: control
      text: I seemed to have three hands.
      name:
      subscale:
      reversed: false
      scale:
    scale:
      kind: rating
      low: -3
      high: 3
      step: 1
      anchors:
    anchors:
    shuffle_items: false
    ask_after: trial
  design:
    factors:
      position:
      - right
      stimulation:
      - sync
      - async
    between: []
    given: []
    conditions: {}
    staircases: {}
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
    revision: 2
    parameters:
      location_noise_cm: 0.74
      rating_noise: 0.8
      agrees_with:
      - ownership
      - embodiment
      - illusion
      - location
      - referral
      - touch
      visual_model: decoder
      weights:
      tactile_precision: 0.1
      visual_precision: 0.1
      integration: 0.085
      threshold: 0.095
      non_decision_s: 0.43
      planning_s: 0.3
      planning_variability: 0.15
      position_precision: 2.0
      goal_precision: 0.25
      offset_tolerance_cm: 4.0
      turn_tolerance_deg: 30.0
      ownership_prior: 0.6
      distance_sd_cm: 23.0
      turn_sd_deg: 45.0
      mismatch_sd: 0.06
      synchrony_sd_s: 0.072
      weber_fraction: 0.245
      pss_s: -0.01
      unrelated_sd_s: 0.348
      simultaneity_prior: 0.63
      common_cause_prior: 0.74
      window_noise: 0.5
      touch_weight: 1.0
      stray_strokes: 0.45
      evidence_rate: 0.4
      evidence_fading_s: 15.0
      build_up_s: 12.5
      agency_prior: 0.9
      proprioceptive_variance: 0.1
      visual_variance: 6.0
      goal_variance: 0.02
      offset_variance: 2.15
      recalibration_s: 30.0
      resting_drift_cm: 0.0
      drift_noise_cm: 2.1
      visual_recalibration: 0.5
      direction_weight: 0.42
      direction_retention: 0.5
      action_gain: 12.0
      action_damping: 6.0
      max_speed_deg_s: 60.0
      peripersonal_cm: 32.0
      distractor_range_cm: 15.0
      rating_bias: 0.3
      control_weight: 0.26
      threat_gain_us: 1.0
    spread:
      ownership_prior: 2.0
      synchrony_sd_s: 0.13
      pss_s: 0.01
      simultaneity_prior: 0.25
      common_cause_prior: 0.3
      touch_weight: 0.2
      stray_strokes: 2.0
      build_up_s: 0.75
      agency_prior: 1.0
      visual_variance: 0.75
      resting_drift_cm: 1.9
      direction_weight: 1.4
      peripersonal_cm: 0.2
      distractor_range_cm: 0.2
      location_noise_cm: 0.2
      rating_bias: 0.6
      control_weight: 1.2
      threat_gain_us: 0.5
      integration: 0.3
      threshold: 0.1
      non_decision_s: 0.15
      planning_s: 0.12
      goal_precision: 0.15
    groups: {}
    twins: {}
  simulation:
    step_s: 0.05
    trace_hz: 1.0
    environment:
    unity:
  sitting:
    translations: {}
    experimenter_enters: []
    instructions:
    words: {}
    phrases:
      proceed: Press the space bar or click to go on.
      consent: Do you agree to take part?
      agree: I agree
      decline: I do not agree
      declined: Nothing about you has been stored. Thank you for your interest.
      recording: You will give some answers aloud, and your voice will be 
        recorded. The recordings are kept apart from the other data.
      skip: I prefer not to say
      choose: Click your answer, or choose it with the arrow keys and press the 
        space bar.
      number: Type the number and press Enter.
      number_skip: If you prefer not to say, only press Enter.
      locate: Move the line with the mouse or the arrow keys. Then click, or 
        press the space bar.
      locate_keys: Keep your hand still. Move the line with the arrow keys, and 
        press the space bar.
      slide: Click on the line, or move the mark with the arrow keys and press 
        the space bar.
      answer_no: No
      answer_yes: Yes
      keys: 'Answer with these keys:'
      speak: 'Answer aloud, with one of these words:'
      pointer: The hand follows the pointer. Move back to start, forward to 
        reach, and sideways to turn it.
      left_hand: This task uses your left hand.
      right_hand: This task uses your right hand.
      planar_pointer: Hold the mouse in your hidden hand. Use your other hand 
        for the keys.
      silence: Please be silent for a moment.
      voice: Please say any word, to test the microphone.
      practice: First, some practice.
      practice_again: Let us practise once more.
      practice_failed: Please call the experimenter.
      begin: The experiment begins here.
      next_task: The next part begins here.
      begin_task: The task begins here.
      rest: Take a break.
      paused: Paused.
      wait: Please wait for the experimenter.
      right: Correct
      wrong: Wrong
      touch: Touch
      say: Say your answer aloud.
      page: Click your answers, or use the arrow keys and Enter.
      missing: Please answer the highlighted questions.
      optional: (optional)
      back: Back
      next: Next
      finish: Finish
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
    curves: {}
    change_from:
    responders:
      measure:
      at_least:
      where:
    genuine: {}
  keep_position: false
