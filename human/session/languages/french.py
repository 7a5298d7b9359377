"""The built-in texts in French. They are machine-translated, and no native speaker has reviewed them."""

from .french_page import PAGE_TEXTS

WORDS = {
    "hand": "main",
    "tendon": "tendon",
    "thumb": "pouce",
    "index": "index",
    "left": "gauche",
    "right": "droite",
    "yes": "oui",
    "no": "non",
    "space": "espace",
    "return": "Entrée",
    "touch": "contact",
    "flash": "flash",
    "tone": "son",
    "together": "en même temps",
    "apart": "l’un après l’autre",
}
TEXTS = {
    **PAGE_TEXTS,
    "Press the space bar or click to go on.": "Appuyez sur la barre d’espace ou cliquez pour continuer.",
    "Do you agree to take part?": "Acceptez-vous de participer ?",
    "I agree": "J’accepte",
    "I do not agree": "Je refuse",
    "Nothing about you has been stored. Thank you for your interest.": (
        "Aucune donnée vous concernant n’a été enregistrée. Merci de votre intérêt."
    ),
    "I prefer not to say": "Je préfère ne pas répondre",
    "Click your answer, or choose it with the arrow keys and press the space bar.": (
        "Cliquez sur votre réponse, ou choisissez-la avec les flèches et appuyez sur la barre d’espace."
    ),
    "Type the number and press Enter.": "Tapez le nombre et appuyez sur Entrée.",
    "If you prefer not to say, only press Enter.": (
        "Si vous préférez ne pas répondre, appuyez seulement sur Entrée."
    ),
    "Move the line with the mouse or the arrow keys. Then click, or press the space bar.": (
        "Déplacez la ligne avec la souris ou les flèches. Cliquez ensuite, ou appuyez sur la barre d’espace."
    ),
    "Click on the line, or move the mark with the arrow keys and press the space bar.": (
        "Cliquez sur la ligne, ou déplacez le repère avec les flèches et appuyez sur la barre d’espace."
    ),
    "No": "Non",
    "Yes": "Oui",
    "Answer with these keys:": "Répondez avec ces touches :",
    "Answer aloud, with one of these words:": "Répondez à voix haute, avec l’un de ces mots :",
    "The hand follows the pointer. Move back to start, forward to reach, and sideways to turn it.": (
        "La main suit le pointeur. Reculez pour commencer, avancez pour tendre la main et allez sur le "
        "côté pour la tourner."
    ),
    "Please be silent for a moment.": "Veuillez garder le silence un instant.",
    "Please say any word, to test the microphone.": (
        "Veuillez dire un mot quelconque pour tester le microphone."
    ),
    "First, some practice.": "Commençons par un entraînement.",
    "Let us practise once more.": "Entraînons-nous encore une fois.",
    "Please call the experimenter.": "Veuillez appeler la personne qui conduit l’expérience.",
    "The experiment begins here.": "L’expérience commence maintenant.",
    "The next part begins here.": "La partie suivante commence maintenant.",
    "Take a break.": "Faites une pause.",
    "Paused.": "En pause.",
    "Please wait for the experimenter.": "Veuillez attendre la personne qui conduit l’expérience.",
    "Correct": "Correct",
    "Wrong": "Incorrect",
    "Touch": "Toucher",
    "Say your answer aloud.": "Donnez votre réponse à voix haute.",
    "Click your answers, or use the arrow keys and Enter.": (
        "Cliquez sur vos réponses, ou utilisez les flèches et la touche Entrée."
    ),
    "Please answer the highlighted questions.": "Veuillez répondre aux questions mises en évidence.",
    "(optional)": "(facultatif)",
    "Back": "Retour",
    "Next": "Suivant",
    "Finish": "Terminer",
    (
        "You are invited to take part in a study of how people perceive their own body.\n\n"
        "Taking part is your choice. You may take a break or stop at any time, without giving a reason. "
        "Your answers are stored under a code, not under your name.\n\n"
        "If anything is unclear, please ask the researchers before you agree."
    ): (
        "Nous vous invitons à participer à une étude sur la façon dont les personnes perçoivent leur propre "
        "corps.\n\n"
        "La participation est volontaire. Vous pouvez faire une pause ou arrêter à tout moment, sans donner "
        "de raison. Vos réponses sont enregistrées sous un code, et non sous votre nom.\n\n"
        "Si quelque chose n’est pas clair, adressez-vous à l’équipe de recherche avant d’accepter."
    ),
    (
        "That was all. Thank you for taking part.\n\n"
        "The study asks how the brain joins sight and touch into a sense of the body. The researchers "
        "will gladly answer your questions."
    ): (
        "C’est terminé. Merci de votre participation.\n\n"
        "L’étude examine comment le cerveau associe la vue et le toucher pour former la perception du "
        "corps. L’équipe de recherche répondra volontiers à vos questions."
    ),
    "Which hand do you mostly use?": "Quelle main utilisez-vous le plus souvent ?",
    "Left": "Gauche",
    "Right": "Droite",
    "Both alike": "Les deux autant",
    "How old are you, in years?": "Quel âge avez-vous, en années ?",
    "What is your sex?": "Quel est votre sexe ?",
    "Female": "Féminin",
    "Male": "Masculin",
    "Other": "Autre",
    "Follow your instructions and the prompts on the screen.": (
        "Suivez vos consignes et les indications à l’écran."
    ),
    "Not at all": "Pas du tout",
    "Moderately": "Moyennement",
    "Completely": "Tout à fait",
    "Strongly disagree": "Pas du tout d’accord",
    "Strongly agree": "Tout à fait d’accord",
    (
        "Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed. Use "
        "your other hand for the mouse or the keys."
    ): (
        "Posez votre main à l’endroit marqué, là où vous ne pouvez pas la voir, et gardez-la immobile et "
        "détendue. Utilisez l’autre main pour la souris ou les touches."
    ),
    (
        "In each round, keep looking at what is shown on the table. You may see it being touched, and feel "
        "touches on your own hand."
    ): (
        "À chaque essai, gardez les yeux sur ce qui est présenté sur la table. Il se peut que vous le "
        "voyiez être touché et que vous sentiez des contacts sur votre propre main."
    ),
    "Answer each question by what you feel. No answer is right or wrong.": (
        "Répondez à chaque question selon ce que vous ressentez. Il n’y a pas de bonne ou de mauvaise "
        "réponse."
    ),
    "When what you see begins to feel like your own hand, press the space bar once.": (
        "Dès que ce que vous voyez commence à vous sembler être votre propre main, appuyez une fois sur la "
        "barre d’espace."
    ),
    "Lift your hand and move your fingers. Then rest it in its place again.": (
        "Levez la main et bougez les doigts. Reposez-la ensuite à sa place."
    ),
    "Move the line to where you feel the middle of your hidden hand.": (
        "Placez la ligne là où vous sentez le milieu de votre main cachée."
    ),
    "Say the number on the ruler that is above the middle of your hidden hand.": (
        "Dites le nombre de la règle qui se trouve au-dessus du milieu de votre main cachée."
    ),
    "Move the line to where you saw the middle of the hand.": (
        "Placez la ligne là où vous avez vu le milieu de la main."
    ),
    "Say the number on the ruler that is above the middle of the hand that you saw.": (
        "Dites le nombre de la règle qui se trouve au-dessus du milieu de la main que vous avez vue."
    ),
    "Rest your hand on the sliding support, where you cannot see it. If it moves by itself, do not resist. "
    "Use your other hand for the mouse or the keys.": (
        "Posez la main sur le support coulissant, là où vous ne pouvez pas la voir. Si elle bouge "
        "d’elle-même, ne résistez pas. Utilisez l’autre main pour la souris ou les touches."
    ),
    "The hand that I saw seemed to be my own.": "La main que je voyais semblait être la mienne.",
    "I seemed to have three hands.": "Il me semblait avoir trois mains.",
    "That hand seemed to be a part of me.": "Cette main semblait faire partie de moi.",
    "Whatever happened to that hand seemed to happen to me.": (
        "Ce qui arrivait à cette main semblait m’arriver à moi."
    ),
    "That hand stayed a thing apart from my body.": "Cette main restait un objet distinct de mon corps.",
    "The touch seemed to come from the place where I saw it.": (
        "Le contact semblait venir de l’endroit où je le voyais."
    ),
    "What I saw seemed to make the touch that I felt.": (
        "Ce que je voyais semblait causer le contact que je sentais."
    ),
    "The seen and the felt stroke seemed to be one event.": (
        "La caresse vue et la caresse ressentie semblaient être un seul événement."
    ),
    "My hidden hand seemed to change its size.": "Ma main cachée semblait changer de taille.",
    "The touch seemed to come from somewhere above the table.": (
        "Le contact semblait venir de quelque part au-dessus de la table."
    ),
    (
        "Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in one "
        "smooth movement."
    ): (
        "Amenez votre main au point de départ et attendez. Dès que la bouteille apparaît, tendez la main "
        "vers elle d’un seul mouvement fluide."
    ),
    (
        "If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand and "
        "grasp it with your thumb down."
    ): (
        "Si la bouteille est à l’endroit, saisissez-la le pouce vers le haut. Si elle est à l’envers, "
        "tournez la main et saisissez-la le pouce vers le bas."
    ),
    (
        "At some moment your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "À un moment donné, votre pouce ou votre index va vibrer. Indiquez lequel, aussi vite et "
        "précisément que possible, et terminez le mouvement. Regardez la bouteille, mais ignorez ses "
        "lumières."
    ),
    "That was the other finger": "C’était l’autre doigt",
    "Please answer sooner": "Veuillez répondre plus vite",
    "You answered too early": "Vous avez répondu trop tôt",
    "Wait for the vibration": "Attendez la vibration",
    "Stay at the start until the bottle appears": (
        "Restez au point de départ jusqu’à l’apparition de la bouteille"
    ),
    "Please reach for the bottle sooner": "Veuillez tendre la main plus tôt vers la bouteille",
    "Turn your hand to fit the bottle": "Tournez la main selon l’orientation de la bouteille",
    "Bring your hand back to the start": "Ramenez votre main au point de départ",
    "Please answer the following questions. No answer is right or wrong.": (
        "Veuillez répondre aux questions suivantes. Il n’y a pas de bonne ou de mauvaise réponse."
    ),
    "How well does each statement describe you?": "Dans quelle mesure chaque affirmation vous décrit-elle ?",
    "I notice my heartbeat even when I sit still.": (
        "Je remarque les battements de mon cœur même quand je reste immobile."
    ),
    "I know where my hands are without looking at them.": "Je sais où sont mes mains sans les regarder.",
    "I notice even a very light touch on my skin.": "Je remarque même un contact très léger sur ma peau.",
    "I often overlook the signals of my body.": "Les signaux de mon corps m’échappent souvent.",
    "My reflection sometimes looks unfamiliar to me.": "Mon reflet me paraît parfois étranger.",
    "My hands sometimes feel as if they were not mine.": (
        "J’ai parfois l’impression que mes mains ne sont pas les miennes."
    ),
    "I sometimes seem to watch my own movements from outside.": (
        "Il me semble parfois observer mes propres mouvements de l’extérieur."
    ),
    "I feel at home in my body.": "Je me sens chez moi dans mon corps.",
    "Is there anything that you would like to add?": "Souhaitez-vous ajouter quelque chose ?",
    "At the same time": "En même temps",
    "Not at the same time": "Pas en même temps",
    "Flash first": "Flash d’abord",
    "Tone first": "Son d’abord",
    "Touch first": "Contact d’abord",
    "Thumb": "Pouce",
    "Index finger": "Index",
    "Vibration": "Vibration",
    "There was no vibration": "Il n’y a pas eu de vibration",
    "The left one": "Celle de gauche",
    "The right one": "Celle de droite",
    "Which of the two hands felt more like your own?": (
        "Laquelle des deux mains vous a le plus semblé être la vôtre ?"
    ),
    "Did the hand that you saw feel like your own?": (
        "La main que vous avez vue vous a-t-elle semblé être la vôtre ?"
    ),
    (
        "Before and after the touches, move a line to where your hidden hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Avant et après les contacts, placez une ligne là où vous sentez votre main cachée. Évaluez "
        "ensuite quelques affirmations. Fiez-vous à votre ressenti. Il n’y a pas de bonne ou de mauvaise "
        "réponse."
    ),
    (
        "In each round you will see a hand being tapped, and feel taps on your own hand. Keep looking at "
        "the hand that you see, and then say whether it felt like your own. No answer is right or wrong."
    ): (
        "À chaque essai, vous verrez une main être tapotée et sentirez des tapotements sur votre propre "
        "main. Gardez les yeux sur la main présentée, puis indiquez si elle vous a semblé être la vôtre. "
        "Il n’y a pas de bonne ou de mauvaise réponse."
    ),
    (
        "In each round you will see a hand being touched, and feel touches on your own hand. Keep looking "
        "at the hand that you see."
    ): (
        "À chaque essai, vous verrez une main être touchée et sentirez des contacts sur votre propre main. "
        "Gardez les yeux sur la main présentée."
    ),
    (
        "In each round you will see two hands being tapped, and feel taps on your own hand. Look between "
        "the two hands, and then choose the one that felt more like your own. If you are not sure, guess."
    ): (
        "À chaque essai, vous verrez deux mains être tapotées et sentirez des tapotements sur votre propre "
        "main. Regardez entre les deux mains, puis choisissez celle qui vous a le plus semblé être la "
        "vôtre. En cas de doute, devinez."
    ),
    (
        "In each round your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can. Keep looking at the cross, and ignore the lights."
    ): (
        "À chaque essai, votre pouce ou votre index va vibrer. Indiquez lequel, aussi vite et précisément "
        "que possible. Gardez les yeux sur la croix et ignorez les lumières."
    ),
    "Keep looking at the cross. In each round you will see a flash and feel a touch.": (
        "Gardez les yeux sur la croix. À chaque essai, vous verrez un flash et sentirez un contact."
    ),
    "Keep looking at the cross. In each round you will see a flash and hear a tone.": (
        "Gardez les yeux sur la croix. À chaque essai, vous verrez un flash et entendrez un son."
    ),
    "Keep looking at the cross. In each round you will hear a tone and feel a touch.": (
        "Gardez les yeux sur la croix. À chaque essai, vous entendrez un son et sentirez un contact."
    ),
    (
        "Respond as quickly as you can whenever your hand vibrates, and ignore any sound or moving object. "
        "In some rounds there is no vibration. Then do not respond."
    ): (
        "Répondez aussi vite que possible dès que votre main vibre, et ignorez les sons et les objets en "
        "mouvement. Dans certains essais, il n’y a pas de vibration. Dans ce cas, ne répondez pas."
    ),
    "Rest your hand flat in its marked place, and keep it still. Answer with your other hand.": (
        "Posez votre main à plat à l’endroit marqué et gardez-la immobile. Répondez avec l’autre main."
    ),
    "Rest your hand in its marked place, and keep it still. Keep looking at the cross.": (
        "Posez votre main à l’endroit marqué et gardez-la immobile. Gardez les yeux sur la croix."
    ),
    (
        "Wait for both, and then report whether they began at the same time. Accuracy matters more than "
        "speed. If you are not sure, make your best guess."
    ): (
        "Attendez les deux, puis indiquez s’ils ont commencé en même temps. La précision compte plus que "
        "la vitesse. En cas de doute, répondez au mieux."
    ),
    (
        "Wait for both, and then report which of them began first. Accuracy matters more than speed. If "
        "you are not sure, make your best guess."
    ): (
        "Attendez les deux, puis indiquez lequel a commencé en premier. La précision compte plus que la "
        "vitesse. En cas de doute, répondez au mieux."
    ),
    "Keep your hand still. Move the line with the arrow keys, and press the space bar.": (
        "Gardez la main immobile. Déplacez la ligne avec les flèches, puis appuyez sur la barre d’espace."
    ),
    "Hold the mouse in your hidden hand. Use your other hand for the keys.": (
        "Tenez la souris dans votre main cachée. Utilisez l’autre main pour les touches."
    ),
    "Rest your hand at its starting mark. Then move it whenever the dot jumps.": (
        "Posez la main sur le repère de départ. Déplacez-la ensuite chaque fois que le point saute."
    ),
    "Rest your hand at its starting mark, and relax it. It will be moved for you.": (
        "Posez la main sur le repère de départ et détendez-la. Elle sera déplacée pour vous."
    ),
    "When the hand disappears, the dot jumps once more. After that movement, keep still.": (
        "Quand la main disparaît, le point saute encore une fois. Après ce mouvement, ne bougez plus."
    ),
    "I seemed to cause the movements that I saw.": (
        "Il me semblait que je causais les mouvements que je voyais."
    ),
    "The hand that I saw seemed to control my movements.": (
        "La main que je voyais semblait contrôler mes mouvements."
    ),
    ("In each round you will see a hand, and a dot that jumps forward and back. Keep looking at the hand."): (
        "À chaque essai, vous verrez une main et un point qui saute en avant et en arrière. Gardez les "
        "yeux sur la main."
    ),
    (
        "When asked to move, slide your hidden hand so that the seen hand follows the dot. When asked to "
        "relax, let your hand be moved."
    ): (
        "Quand on vous demande de bouger, faites glisser votre main cachée pour que la main visible suive"
        " le point. Quand on vous demande de vous détendre, laissez-la être déplacée."
    ),
    (
        "At some moment your right thumb or index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "À un moment donné, votre pouce droit ou votre index droit va vibrer. Indiquez lequel, aussi vite et "
        "précisément que possible, et terminez le mouvement. Regardez la bouteille, mais ignorez ses "
        "lumières."
    ),
    (
        "Before and after the touches, move a line to where your left hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Avant et après les contacts, déplacez une ligne jusqu’à l’endroit où vous sentez votre main gauche. "
        "Évaluez ensuite quelques affirmations. Fiez-vous à ce que vous ressentez. Il n’y a pas de bonne ou "
        "de mauvaise réponse."
    ),
    "Lift your left hand and move its fingers. Then rest it flat on the table again.": (
        "Levez la main gauche et bougez les doigts. Reposez-la ensuite à plat sur la table."
    ),
    "Move the line to where you feel the middle knuckle of your left hand.": (
        "Déplacez la ligne jusqu’à l’endroit où vous sentez la jointure à la base de votre majeur gauche."
    ),
    (
        "Rest your left hand flat on the table, about 30 cm to the left of the middle of your body. Keep it "
        "still and relaxed. Use your right hand to point, and pinch its thumb and index finger to answer."
    ): (
        "Posez la main gauche à plat sur la table, à environ 30 cm à gauche du milieu de votre corps. "
        "Gardez-la immobile et détendue. Pointez avec la main droite, et pincez son pouce et son index pour "
        "répondre."
    ),
    "Keep your left hand on the table in front of you, where the headset can see it.": (
        "Gardez votre main gauche sur la table devant vous, là où le casque peut la voir."
    ),
    (
        "Rest your right hand on the table, with its middle knuckle over the grey spot, and wait there. As "
        "soon as the bottle appears, reach for it in one smooth movement, and close your fingers around it."
    ): (
        "Posez la main droite sur la table, la jointure à la base du majeur au-dessus du point gris, et "
        "attendez. Dès que la bouteille apparaît, tendez la main vers elle d’un seul mouvement fluide et "
        "refermez les doigts autour d’elle."
    ),
    (
        "You will give some answers aloud, and your voice will be recorded. The recordings are kept apart "
        "from the other data."
    ): (
        "Vous donnerez certaines réponses à voix haute, et votre voix sera enregistrée. Les enregistrements "
        "sont conservés séparément des autres données."
    ),
    "The task begins here.": "La tâche commence maintenant.",
    "This task uses your left hand.": "Cette tâche concerne votre main gauche.",
    "This task uses your right hand.": "Cette tâche concerne votre main droite.",
    "Answer “together” if they began at the same time, and “apart” if they did not.": (
        "Répondez « en même temps » s’ils ont commencé au même instant, et sinon « l’un après l’autre »."
    ),
    "Bring your hand to its starting position. Then move it whenever the dot jumps.": (
        "Placez la main en position de départ. Déplacez-la ensuite chaque fois que le point saute."
    ),
    "Slide your own hand forward and back, so that the seen hand follows the dot.": (
        "Faites glisser votre propre main en avant et en arrière pour que la main visible suive le point."
    ),
    "Relax your hidden hand, and let it be moved.": (
        "Détendez votre main cachée, et laissez-la être déplacée."
    ),
    "Your hand moved too little. Please move it all the way each time the dot jumps.": (
        "Votre main a trop peu bougé. Veuillez la déplacer sur toute la distance chaque fois que le point "
        "saute."
    ),
}
