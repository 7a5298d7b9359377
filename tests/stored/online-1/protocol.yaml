version: 1
name: online
tasks:
  - name: timing
    paradigm: simultaneity
    simultaneity: {foreperiod_s: [0.7, 0.8]}
    design: {factors: {delay_s: [0.2]}, repetitions: 1, blocks: 1, repeat_void: 0}
  - name: traits
    paradigm: questionnaire
    questionnaire:
      items_per_page: 2
      items:
        - {name: heart, text: I notice my heartbeat.}
        - {name: comment, text: Add a comment., free_text: true}
        - {name: posture, text: I know where my hands are.}
sitting:
  questions: {}
  instructions: [Sit at a table.]
