version: 1
name: online
seed: 0
design:
  sessions: []
simulation:
  subjects: 20
sitting:
  consent:
  - "You are invited to take part in a study of how people perceive their own body.\n\
    \nTaking part is your choice. You may take a break or stop at any time, without
    giving a reason. Your answers are stored under a code, not under your name. If
    you answer aloud, your voice is recorded, and the recordings are kept apart from
    the other data.\n\nIf anything is unclear, please ask the researchers before you
    agree."
  questions: {}
  debrief:
  - "That was all. Thank you for taking part.\n\nThe study asks how the brain joins
    sight and touch into a sense of the body. The researchers will gladly answer your
    questions."
  language: en
  instructions:
  - Sit at a table.
analysis:
  correction: holm
  exclusions:
    subjects: {}
  hypotheses:
task_order: fixed
tasks:
- name: timing
  paradigm: simultaneity
  simultaneity:
    hand: left
    foreperiod_s:
    - 0.7
    - 0.8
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
      - 0.2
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
    repeat_void: 0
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
    trace_hz: 10.0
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
      planar_pointer: Hold the mouse in your hidden hand. Use your other hand 
        for the keys.
      silence: Please be silent for a moment.
      voice: Please say any word, to test the microphone.
      practice: First, some practice.
      practice_again: Let us practise once more.
      practice_failed: Please call the experimenter.
      begin: The experiment begins here.
      next_task: The next part begins here.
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
- name: traits
  paradigm: questionnaire
  questionnaire:
    items:
    - about:
      text: I notice my heartbeat.
      name: heart
      subscale:
      reversed: false
      scale:
      optional: false
      free_text: false
    - about:
      text: Add a comment.
      name: comment
      subscale:
      reversed: false
      scale:
      optional: false
      free_text: true
    - about:
      text: I know where my hands are.
      name: posture
      subscale:
      reversed: false
      scale:
      optional: false
      free_text: false
    heading: ''
    scale:
      kind: rating
      low: -3
      high: 3
      step: 1
      anchors:
    anchors:
    subscales: {}
    score: mean
    min_answered: 0.5
    items_per_page: 2
    shuffle_items: false
    go_back: true
    page_timeout_s: 1800.0
  design:
    factors: {}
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
    model: latent_trait
    parameters:
      trait: 0.0
      specific_seed: 0.0
      trait_correlation: 0.3
      loading: 0.7
      skip_rate: 0.0
    spread:
      trait: 1.0
      specific_seed: 1.0
    groups: {}
    twins: {}
  simulation:
    step_s: 0.25
    trace_hz: 10.0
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
      planar_pointer: Hold the mouse in your hidden hand. Use your other hand 
        for the keys.
      silence: Please be silent for a moment.
      voice: Please say any word, to test the microphone.
      practice: First, some practice.
      practice_again: Let us practise once more.
      practice_failed: Please call the experimenter.
      begin: The experiment begins here.
      next_task: The next part begins here.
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
