"""The built-in texts in Spanish. They are machine-translated, and no native speaker has reviewed them."""

from .spanish_page import PAGE_TEXTS

WORDS = {
    "hand": "mano",
    "tendon": "tendón",
    "thumb": "pulgar",
    "index": "índice",
    "left": "izquierda",
    "right": "derecha",
    "yes": "sí",
    "no": "no",
    "space": "espacio",
    "return": "Intro",
    "touch": "toque",
    "flash": "destello",
    "tone": "tono",
    "together": "a la vez",
    "apart": "por separado",
}
TEXTS = {
    **PAGE_TEXTS,
    "Press the space bar or click to go on.": "Pulse la barra espaciadora o haga clic para continuar.",
    "Do you agree to take part?": "¿Acepta participar?",
    "I agree": "Acepto",
    "I do not agree": "No acepto",
    "Nothing about you has been stored. Thank you for your interest.": (
        "No se ha guardado ningún dato sobre usted. Gracias por su interés."
    ),
    "I prefer not to say": "Prefiero no decirlo",
    "Click your answer, or choose it with the arrow keys and press the space bar.": (
        "Haga clic en su respuesta, o elíjala con las flechas y pulse la barra espaciadora."
    ),
    "Type the number and press Enter.": "Escriba el número y pulse Intro.",
    "If you prefer not to say, only press Enter.": "Si prefiere no decirlo, pulse solo Intro.",
    "Move the line with the mouse or the arrow keys. Then click, or press the space bar.": (
        "Mueva la línea con el ratón o las flechas. Después haga clic o pulse la barra espaciadora."
    ),
    "Click on the line, or move the mark with the arrow keys and press the space bar.": (
        "Haga clic en la línea, o mueva la marca con las flechas y pulse la barra espaciadora."
    ),
    "No": "No",
    "Yes": "Sí",
    "Answer with these keys:": "Responda con estas teclas:",
    "Answer aloud, with one of these words:": "Responda en voz alta con una de estas palabras:",
    "The hand follows the pointer. Move back to start, forward to reach, and sideways to turn it.": (
        "La mano sigue al puntero. Muévalo hacia atrás para empezar, hacia delante para alcanzar el objeto "
        "y hacia los lados para girar la mano."
    ),
    "Please be silent for a moment.": "Por favor, guarde silencio un momento.",
    "Please say any word, to test the microphone.": (
        "Por favor, diga cualquier palabra para probar el micrófono."
    ),
    "First, some practice.": "Primero, un poco de práctica.",
    "Let us practise once more.": "Practiquemos una vez más.",
    "Please call the experimenter.": "Por favor, llame a la persona que dirige el experimento.",
    "The experiment begins here.": "Ahora comienza el experimento.",
    "The next part begins here.": "Ahora comienza la siguiente parte.",
    "Take a break.": "Tómese un descanso.",
    "Paused.": "En pausa.",
    "Please wait for the experimenter.": "Por favor, espere a la persona que dirige el experimento.",
    "Correct": "Correcto",
    "Wrong": "Incorrecto",
    "Touch": "Contacto",
    "Say your answer aloud.": "Diga su respuesta en voz alta.",
    "Click your answers, or use the arrow keys and Enter.": (
        "Haga clic en sus respuestas, o use las flechas y la tecla Intro."
    ),
    "Please answer the highlighted questions.": "Por favor, responda a las preguntas resaltadas.",
    "(optional)": "(opcional)",
    "Back": "Atrás",
    "Next": "Siguiente",
    "Finish": "Terminar",
    (
        "You are invited to take part in a study of how people perceive their own body.\n\n"
        "Taking part is your choice. You may take a break or stop at any time, without giving a reason. "
        "Your answers are stored under a code, not under your name.\n\n"
        "If anything is unclear, please ask the researchers before you agree."
    ): (
        "Le invitamos a participar en un estudio sobre cómo perciben las personas su propio cuerpo.\n\n"
        "La participación es voluntaria. Puede descansar o retirarse en cualquier momento, sin dar "
        "explicaciones. Sus respuestas se guardan con un código, no con su nombre.\n\n"
        "Si algo no está claro, pregunte al equipo de investigación antes de aceptar."
    ),
    (
        "That was all. Thank you for taking part.\n\n"
        "The study asks how the brain joins sight and touch into a sense of the body. The researchers "
        "will gladly answer your questions."
    ): (
        "Eso es todo. Gracias por participar.\n\n"
        "El estudio investiga cómo une el cerebro la vista y el tacto para formar la percepción del "
        "cuerpo. El equipo de investigación responderá con gusto a sus preguntas."
    ),
    "Which hand do you mostly use?": "¿Qué mano usa habitualmente?",
    "Left": "Izquierda",
    "Right": "Derecha",
    "Both alike": "Ambas por igual",
    "How old are you, in years?": "¿Cuántos años tiene?",
    "What is your sex?": "¿Cuál es su sexo?",
    "Female": "Femenino",
    "Male": "Masculino",
    "Other": "Otro",
    "Follow your instructions and the prompts on the screen.": (
        "Siga sus instrucciones y las indicaciones de la pantalla."
    ),
    "Not at all": "Nada",
    "Moderately": "Moderadamente",
    "Completely": "Totalmente",
    "Strongly disagree": "Totalmente en desacuerdo",
    "Strongly agree": "Totalmente de acuerdo",
    (
        "Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed. Use "
        "your other hand for the mouse or the keys."
    ): (
        "Apoye la mano en el lugar marcado, donde no pueda verla, y manténgala quieta y relajada. Use la "
        "otra mano para el ratón o las teclas."
    ),
    (
        "In each round, keep looking at what is shown on the table. You may see it being touched, and feel "
        "touches on your own hand."
    ): (
        "En cada ronda, no deje de mirar lo que se muestra sobre la mesa. Puede que vea cómo lo tocan y "
        "que sienta toques en su propia mano."
    ),
    "Answer each question by what you feel. No answer is right or wrong.": (
        "Responda a cada pregunta según lo que sienta. No hay respuestas correctas ni incorrectas."
    ),
    "When what you see begins to feel like your own hand, press the space bar once.": (
        "Cuando empiece a sentir lo que ve como su propia mano, pulse una vez la barra espaciadora."
    ),
    "Lift your hand and move your fingers. Then rest it in its place again.": (
        "Levante la mano y mueva los dedos. Después vuelva a apoyarla en su lugar."
    ),
    "Move the line to where you feel the middle of your hidden hand.": (
        "Mueva la línea hasta donde sienta el centro de su mano oculta."
    ),
    "Say the number on the ruler that is above the middle of your hidden hand.": (
        "Diga el número de la regla que está encima del centro de su mano oculta."
    ),
    "Move the line to where you saw the middle of the hand.": (
        "Mueva la línea hasta donde vio el centro de la mano."
    ),
    "Say the number on the ruler that is above the middle of the hand that you saw.": (
        "Diga el número de la regla que está encima del centro de la mano que vio."
    ),
    "Rest your hand on the sliding support, where you cannot see it. If it moves by itself, do not resist. "
    "Use your other hand for the mouse or the keys.": (
        "Apoye la mano en el soporte deslizante, donde no pueda verla. Si se mueve por sí sola, no se "
        "resista. Use la otra mano para el ratón o las teclas."
    ),
    "The hand that I saw seemed to be my own.": "La mano que veía parecía ser la mía.",
    "I seemed to have three hands.": "Parecía que tenía tres manos.",
    "That hand seemed to be a part of me.": "Esa mano parecía formar parte de mí.",
    "Whatever happened to that hand seemed to happen to me.": (
        "Lo que le pasaba a esa mano parecía pasarme a mí."
    ),
    "That hand stayed a thing apart from my body.": "Esa mano seguía siendo algo ajeno a mi cuerpo.",
    "The touch seemed to come from the place where I saw it.": (
        "El toque parecía venir del lugar donde lo veía."
    ),
    "What I saw seemed to make the touch that I felt.": "Lo que veía parecía causar el toque que sentía.",
    "The seen and the felt stroke seemed to be one event.": (
        "El roce que veía y el que sentía parecían un único suceso."
    ),
    "My hidden hand seemed to change its size.": "Mi mano oculta parecía cambiar de tamaño.",
    "The touch seemed to come from somewhere above the table.": (
        "El toque parecía venir de algún lugar por encima de la mesa."
    ),
    (
        "Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in one "
        "smooth movement."
    ): (
        "Lleve la mano al punto de salida y espere allí. En cuanto aparezca la botella, alcáncela con un "
        "solo movimiento fluido."
    ),
    (
        "If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand and "
        "grasp it with your thumb down."
    ): (
        "Si la botella está derecha, agárrela con el pulgar hacia arriba. Si está boca abajo, gire la mano "
        "y agárrela con el pulgar hacia abajo."
    ),
    (
        "At some moment your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "En algún momento vibrará su pulgar o su índice. Indique cuál con la mayor rapidez y precisión "
        "posibles, y termine el movimiento. Mire la botella, pero ignore sus luces."
    ),
    "That was the other finger": "Era el otro dedo",
    "Please answer sooner": "Por favor, responda más rápido",
    "You answered too early": "Ha respondido demasiado pronto",
    "Wait for the vibration": "Espere a la vibración",
    "Stay at the start until the bottle appears": (
        "Quédese en el punto de salida hasta que aparezca la botella"
    ),
    "Please reach for the bottle sooner": "Por favor, alcance la botella antes",
    "Turn your hand to fit the bottle": "Gire la mano según la orientación de la botella",
    "Bring your hand back to the start": "Vuelva a llevar la mano al punto de salida",
    "Please answer the following questions. No answer is right or wrong.": (
        "Por favor, responda a las siguientes preguntas. No hay respuestas correctas ni incorrectas."
    ),
    "How well does each statement describe you?": "¿En qué medida le describe cada afirmación?",
    "I notice my heartbeat even when I sit still.": (
        "Noto los latidos de mi corazón incluso cuando estoy en reposo."
    ),
    "I know where my hands are without looking at them.": "Sé dónde están mis manos sin mirarlas.",
    "I notice even a very light touch on my skin.": "Noto incluso un roce muy leve en la piel.",
    "I often overlook the signals of my body.": "A menudo paso por alto las señales de mi cuerpo.",
    "My reflection sometimes looks unfamiliar to me.": "A veces mi reflejo me resulta extraño.",
    "My hands sometimes feel as if they were not mine.": "A veces siento las manos como si no fueran mías.",
    "I sometimes seem to watch my own movements from outside.": (
        "A veces me parece observar mis propios movimientos desde fuera."
    ),
    "I feel at home in my body.": "Me siento a gusto en mi cuerpo.",
    "Is there anything that you would like to add?": "¿Desea añadir algo?",
    "At the same time": "Al mismo tiempo",
    "Not at the same time": "No al mismo tiempo",
    "Flash first": "Primero el destello",
    "Tone first": "Primero el tono",
    "Touch first": "Primero el toque",
    "Thumb": "Pulgar",
    "Index finger": "Índice",
    "Vibration": "Vibración",
    "There was no vibration": "No hubo vibración",
    "The left one": "La izquierda",
    "The right one": "La derecha",
    "Which of the two hands felt more like your own?": "¿Cuál de las dos manos sintió más como suya?",
    "Did the hand that you saw feel like your own?": "¿Sintió como suya la mano que vio?",
    (
        "Before and after the touches, move a line to where your hidden hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Antes y después de los toques, mueva una línea hasta donde sienta su mano oculta. Después valore "
        "algunas afirmaciones. Guíese por lo que sienta. No hay respuestas correctas ni incorrectas."
    ),
    (
        "In each round you will see a hand being tapped, and feel taps on your own hand. Keep looking at "
        "the hand that you see, and then say whether it felt like your own. No answer is right or wrong."
    ): (
        "En cada ronda verá cómo una mano recibe golpecitos y sentirá golpecitos en su propia mano. No "
        "deje de mirar la mano que ve, y después indique si la sintió como suya. No hay respuestas "
        "correctas ni incorrectas."
    ),
    (
        "In each round you will see a hand being touched, and feel touches on your own hand. Keep looking "
        "at the hand that you see."
    ): (
        "En cada ronda verá cómo tocan una mano y sentirá toques en su propia mano. No deje de mirar la "
        "mano que ve."
    ),
    (
        "In each round you will see two hands being tapped, and feel taps on your own hand. Look between "
        "the two hands, and then choose the one that felt more like your own. If you are not sure, guess."
    ): (
        "En cada ronda verá cómo dos manos reciben golpecitos y sentirá golpecitos en su propia mano. Mire "
        "entre las dos manos, y después elija la que haya sentido más como suya. En caso de duda, adivine."
    ),
    (
        "In each round your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can. Keep looking at the cross, and ignore the lights."
    ): (
        "En cada ronda vibrará su pulgar o su índice. Indique cuál con la mayor rapidez y precisión "
        "posibles. No deje de mirar la cruz e ignore las luces."
    ),
    "Keep looking at the cross. In each round you will see a flash and feel a touch.": (
        "No deje de mirar la cruz. En cada ronda verá un destello y sentirá un toque."
    ),
    "Keep looking at the cross. In each round you will see a flash and hear a tone.": (
        "No deje de mirar la cruz. En cada ronda verá un destello y oirá un tono."
    ),
    "Keep looking at the cross. In each round you will hear a tone and feel a touch.": (
        "No deje de mirar la cruz. En cada ronda oirá un tono y sentirá un toque."
    ),
    (
        "Respond as quickly as you can whenever your hand vibrates, and ignore any sound or moving object. "
        "In some rounds there is no vibration. Then do not respond."
    ): (
        "Responda lo más rápido posible cuando vibre su mano, e ignore los sonidos y los objetos en "
        "movimiento. En algunas rondas no hay vibración. En ese caso, no responda."
    ),
    "Rest your hand flat in its marked place, and keep it still. Answer with your other hand.": (
        "Apoye la mano extendida en el lugar marcado y manténgala quieta. Responda con la otra mano."
    ),
    "Rest your hand in its marked place, and keep it still. Keep looking at the cross.": (
        "Apoye la mano en el lugar marcado y manténgala quieta. No deje de mirar la cruz."
    ),
    (
        "Wait for both, and then report whether they began at the same time. Accuracy matters more than "
        "speed. If you are not sure, make your best guess."
    ): (
        "Espere a ambos, y después indique si empezaron al mismo tiempo. La precisión importa más que la "
        "rapidez. En caso de duda, dé su mejor estimación."
    ),
    (
        "Wait for both, and then report which of them began first. Accuracy matters more than speed. If "
        "you are not sure, make your best guess."
    ): (
        "Espere a ambos, y después indique cuál empezó primero. La precisión importa más que la rapidez. "
        "En caso de duda, dé su mejor estimación."
    ),
    "Keep your hand still. Move the line with the arrow keys, and press the space bar.": (
        "Mantenga la mano quieta. Mueva la línea con las flechas y pulse la barra espaciadora."
    ),
    "Hold the mouse in your hidden hand. Use your other hand for the keys.": (
        "Sostenga el ratón con la mano oculta. Use la otra mano para las teclas."
    ),
    "Rest your hand at its starting mark. Then move it whenever the dot jumps.": (
        "Apoye la mano en la marca de inicio. Después muévala cada vez que salte el punto."
    ),
    "Rest your hand at its starting mark, and relax it. It will be moved for you.": (
        "Apoye la mano en la marca de inicio y relájela. Se la moverán."
    ),
    "When the hand disappears, the dot jumps once more. After that movement, keep still.": (
        "Cuando la mano desaparezca, el punto saltará una vez más. Después de ese movimiento, no se mueva."
    ),
    "I seemed to cause the movements that I saw.": ("Parecía que yo causaba los movimientos que veía."),
    "The hand that I saw seemed to control my movements.": (
        "La mano que veía parecía controlar mis movimientos."
    ),
    ("In each round you will see a hand, and a dot that jumps forward and back. Keep looking at the hand."): (
        "En cada ronda verá una mano y un punto que salta hacia delante y hacia atrás. No deje de mirar "
        "la mano."
    ),
    (
        "When asked to move, slide your hidden hand so that the seen hand follows the dot. When asked to "
        "relax, let your hand be moved."
    ): (
        "Cuando se le pida moverse, deslice la mano oculta para que la mano visible siga el punto. Cuando"
        " se le pida relajarse, deje que le muevan la mano."
    ),
    (
        "At some moment your right thumb or index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "En algún momento vibrará su pulgar o su índice derecho. Indique cuál, con la mayor rapidez y "
        "precisión posibles, y termine el movimiento. Mire la botella, pero ignore sus luces."
    ),
    (
        "Before and after the touches, move a line to where your left hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Antes y después de los toques, mueva una línea hasta donde sienta que está su mano izquierda. "
        "Después, valore algunas afirmaciones. Guíese por lo que siente. No hay respuestas correctas ni "
        "incorrectas."
    ),
    "Lift your left hand and move its fingers. Then rest it flat on the table again.": (
        "Levante la mano izquierda y mueva los dedos. Después, vuelva a apoyarla plana sobre la mesa."
    ),
    "Move the line to where you feel the middle knuckle of your left hand.": (
        "Mueva la línea hasta donde sienta el nudillo del dedo medio de su mano izquierda."
    ),
    (
        "Rest your left hand flat on the table, about 30 cm to the left of the middle of your body. Keep it "
        "still and relaxed. Use your right hand to point, and pinch its thumb and index finger to answer."
    ): (
        "Apoye la mano izquierda plana sobre la mesa, a unos 30 cm a la izquierda del centro de su cuerpo. "
        "Manténgala quieta y relajada. Señale con la mano derecha, y junte su pulgar y su índice para "
        "responder."
    ),
    "Keep your left hand on the table in front of you, where the headset can see it.": (
        "Mantenga la mano izquierda sobre la mesa, delante de usted, donde el visor pueda verla."
    ),
    (
        "Rest your right hand on the table, with its middle knuckle over the grey spot, and wait there. As "
        "soon as the bottle appears, reach for it in one smooth movement, and close your fingers around it."
    ): (
        "Apoye la mano derecha sobre la mesa, con el nudillo del dedo medio sobre el punto gris, y espere "
        "ahí. En cuanto aparezca la botella, alcáncela con un solo movimiento fluido y cierre los dedos a su "
        "alrededor."
    ),
    (
        "You will give some answers aloud, and your voice will be recorded. The recordings are kept apart "
        "from the other data."
    ): (
        "Dará algunas respuestas en voz alta, y se grabará su voz. Las grabaciones se guardan separadas de "
        "los demás datos."
    ),
    "The task begins here.": "Ahora comienza la tarea.",
    "This task uses your left hand.": "En esta tarea se usa su mano izquierda.",
    "This task uses your right hand.": "En esta tarea se usa su mano derecha.",
    "Answer “together” if they began at the same time, and “apart” if they did not.": (
        "Responda «a la vez» si empezaron al mismo tiempo, y «por separado» si no."
    ),
    "Bring your hand to its starting position. Then move it whenever the dot jumps.": (
        "Lleve la mano a la posición inicial. Después muévala cada vez que salte el punto."
    ),
    "Slide your own hand forward and back, so that the seen hand follows the dot.": (
        "Deslice su propia mano hacia delante y hacia atrás para que la mano visible siga el punto."
    ),
    "Relax your hidden hand, and let it be moved.": "Relaje la mano oculta y deje que se la muevan.",
    "Your hand moved too little. Please move it all the way each time the dot jumps.": (
        "Su mano se movió demasiado poco. Muévala todo el recorrido cada vez que salte el punto."
    ),
}
