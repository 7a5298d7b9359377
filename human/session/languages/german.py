"""The built-in texts in German. They are machine-translated, and no native speaker has reviewed them."""

from .german_page import PAGE_TEXTS

WORDS = {
    "hand": "Hand",
    "tendon": "Sehne",
    "thumb": "Daumen",
    "index": "Zeigefinger",
    "left": "links",
    "right": "rechts",
    "yes": "ja",
    "no": "nein",
    "space": "Leertaste",
    "return": "Eingabetaste",
    "touch": "Berührung",
    "flash": "Lichtblitz",
    "tone": "Ton",
    "together": "gleichzeitig",
    "apart": "nacheinander",
}
TEXTS = {
    **PAGE_TEXTS,
    "Press the space bar or click to go on.": "Drücken Sie die Leertaste oder klicken Sie, um fortzufahren.",
    "Do you agree to take part?": "Sind Sie mit der Teilnahme einverstanden?",
    "I agree": "Ich stimme zu",
    "I do not agree": "Ich stimme nicht zu",
    "Nothing about you has been stored. Thank you for your interest.": (
        "Es wurden keine Daten über Sie gespeichert. Vielen Dank für Ihr Interesse."
    ),
    "I prefer not to say": "Keine Angabe",
    "Click your answer, or choose it with the arrow keys and press the space bar.": (
        "Klicken Sie Ihre Antwort an, oder wählen Sie sie mit den Pfeiltasten und drücken Sie die Leertaste."
    ),
    "Type the number and press Enter.": "Geben Sie die Zahl ein und drücken Sie die Eingabetaste.",
    "If you prefer not to say, only press Enter.": (
        "Wenn Sie keine Angabe machen möchten, drücken Sie nur die Eingabetaste."
    ),
    "Move the line with the mouse or the arrow keys. Then click, or press the space bar.": (
        "Bewegen Sie die Linie mit der Maus oder den Pfeiltasten. Klicken Sie dann, oder drücken Sie die "
        "Leertaste."
    ),
    "Click on the line, or move the mark with the arrow keys and press the space bar.": (
        "Klicken Sie auf die Linie, oder bewegen Sie die Markierung mit den Pfeiltasten und drücken Sie "
        "die Leertaste."
    ),
    "No": "Nein",
    "Yes": "Ja",
    "Answer with these keys:": "Antworten Sie mit diesen Tasten:",
    "Answer aloud, with one of these words:": "Antworten Sie laut mit einem dieser Wörter:",
    "The hand follows the pointer. Move back to start, forward to reach, and sideways to turn it.": (
        "Die Hand folgt dem Zeiger. Bewegen Sie ihn zurück, um zu beginnen, nach vorn, um zu greifen, und "
        "zur Seite, um die Hand zu drehen."
    ),
    "Please be silent for a moment.": "Bitte seien Sie einen Moment still.",
    "Please say any word, to test the microphone.": (
        "Bitte sagen Sie ein beliebiges Wort, um das Mikrofon zu testen."
    ),
    "First, some practice.": "Zuerst folgt eine Übung.",
    "Let us practise once more.": "Wir üben noch einmal.",
    "Please call the experimenter.": "Bitte rufen Sie die Versuchsleitung.",
    "The experiment begins here.": "Jetzt beginnt das Experiment.",
    "The next part begins here.": "Jetzt beginnt der nächste Teil.",
    "Take a break.": "Machen Sie eine Pause.",
    "Paused.": "Unterbrochen.",
    "Please wait for the experimenter.": "Bitte warten Sie auf die Versuchsleitung.",
    "Correct": "Richtig",
    "Wrong": "Falsch",
    "Touch": "Berührung",
    "Say your answer aloud.": "Sagen Sie Ihre Antwort laut.",
    "Click your answers, or use the arrow keys and Enter.": (
        "Klicken Sie Ihre Antworten an, oder benutzen Sie die Pfeiltasten und die Eingabetaste."
    ),
    "Please answer the highlighted questions.": "Bitte beantworten Sie die hervorgehobenen Fragen.",
    "(optional)": "(freiwillig)",
    "Back": "Zurück",
    "Next": "Weiter",
    "Finish": "Fertig",
    (
        "You are invited to take part in a study of how people perceive their own body.\n\n"
        "Taking part is your choice. You may take a break or stop at any time, without giving a reason. "
        "Your answers are stored under a code, not under your name.\n\n"
        "If anything is unclear, please ask the researchers before you agree."
    ): (
        "Sie sind eingeladen, an einer Studie dazu teilzunehmen, wie Menschen ihren eigenen Körper "
        "wahrnehmen.\n\n"
        "Die Teilnahme ist freiwillig. Sie können jederzeit ohne Angabe von Gründen eine Pause machen oder "
        "aufhören. Ihre Antworten werden unter einem Code gespeichert, nicht unter Ihrem Namen.\n\n"
        "Wenn etwas unklar ist, fragen Sie bitte das Forschungsteam, bevor Sie zustimmen."
    ),
    (
        "That was all. Thank you for taking part.\n\n"
        "The study asks how the brain joins sight and touch into a sense of the body. The researchers "
        "will gladly answer your questions."
    ): (
        "Das war alles. Vielen Dank für Ihre Teilnahme.\n\n"
        "Die Studie untersucht, wie das Gehirn Sehen und Tasten zu einem Körpergefühl verbindet. Das "
        "Forschungsteam beantwortet gern Ihre Fragen."
    ),
    "Which hand do you mostly use?": "Welche Hand benutzen Sie meistens?",
    "Left": "Links",
    "Right": "Rechts",
    "Both alike": "Beide gleich",
    "How old are you, in years?": "Wie alt sind Sie (in Jahren)?",
    "What is your sex?": "Welches Geschlecht haben Sie?",
    "Female": "Weiblich",
    "Male": "Männlich",
    "Other": "Divers",
    "Follow your instructions and the prompts on the screen.": (
        "Folgen Sie Ihren Anweisungen und den Hinweisen auf dem Bildschirm."
    ),
    "Not at all": "Gar nicht",
    "Moderately": "Mittelmäßig",
    "Completely": "Völlig",
    "Strongly disagree": "Stimme gar nicht zu",
    "Strongly agree": "Stimme völlig zu",
    (
        "Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed. Use "
        "your other hand for the mouse or the keys."
    ): (
        "Legen Sie Ihre Hand an die markierte Stelle, wo Sie sie nicht sehen können, und halten Sie sie "
        "ruhig und entspannt. Benutzen Sie die andere Hand für die Maus oder die Tasten."
    ),
    (
        "In each round, keep looking at what is shown on the table. You may see it being touched, and feel "
        "touches on your own hand."
    ): (
        "Schauen Sie in jedem Durchgang ununterbrochen auf das, was auf dem Tisch gezeigt wird. "
        "Möglicherweise sehen Sie, wie es berührt wird, und spüren Berührungen an Ihrer eigenen Hand."
    ),
    "Answer each question by what you feel. No answer is right or wrong.": (
        "Beantworten Sie jede Frage nach Ihrem Gefühl. Es gibt keine richtigen oder falschen Antworten."
    ),
    "When what you see begins to feel like your own hand, press the space bar once.": (
        "Sobald sich das, was Sie sehen, wie Ihre eigene Hand anzufühlen beginnt, drücken Sie einmal die "
        "Leertaste."
    ),
    "Lift your hand and move your fingers. Then rest it in its place again.": (
        "Heben Sie Ihre Hand und bewegen Sie die Finger. Legen Sie sie dann wieder an ihren Platz."
    ),
    "Move the line to where you feel the middle of your hidden hand.": (
        "Bewegen Sie die Linie dorthin, wo Sie die Mitte Ihrer verdeckten Hand spüren."
    ),
    "Say the number on the ruler that is above the middle of your hidden hand.": (
        "Nennen Sie die Zahl auf dem Lineal, die sich über der Mitte Ihrer verdeckten Hand befindet."
    ),
    "Move the line to where you saw the middle of the hand.": (
        "Bewegen Sie die Linie dorthin, wo Sie die Mitte der Hand gesehen haben."
    ),
    "Say the number on the ruler that is above the middle of the hand that you saw.": (
        "Nennen Sie die Zahl auf dem Lineal, die sich über der Mitte der Hand befindet, die Sie gesehen "
        "haben."
    ),
    "Rest your hand on the sliding support, where you cannot see it. If it moves by itself, do not resist. "
    "Use your other hand for the mouse or the keys.": (
        "Legen Sie Ihre Hand auf die verschiebbare Auflage, wo Sie sie nicht sehen können. Wenn sie sich "
        "von selbst bewegt, halten Sie nicht dagegen. Benutzen Sie die andere Hand für die Maus oder die "
        "Tasten."
    ),
    "The hand that I saw seemed to be my own.": "Die Hand, die ich sah, schien meine eigene zu sein.",
    "I seemed to have three hands.": "Es schien, als hätte ich drei Hände.",
    "That hand seemed to be a part of me.": "Diese Hand schien ein Teil von mir zu sein.",
    "Whatever happened to that hand seemed to happen to me.": (
        "Was mit dieser Hand geschah, schien mit mir zu geschehen."
    ),
    "That hand stayed a thing apart from my body.": (
        "Diese Hand blieb ein von meinem Körper getrennter Gegenstand."
    ),
    "The touch seemed to come from the place where I saw it.": (
        "Die Berührung schien von der Stelle zu kommen, an der ich sie sah."
    ),
    "What I saw seemed to make the touch that I felt.": (
        "Was ich sah, schien die Berührung zu verursachen, die ich spürte."
    ),
    "The seen and the felt stroke seemed to be one event.": (
        "Das gesehene und das gespürte Streichen schienen ein einziges Ereignis zu sein."
    ),
    "My hidden hand seemed to change its size.": "Meine verdeckte Hand schien ihre Größe zu verändern.",
    "The touch seemed to come from somewhere above the table.": (
        "Die Berührung schien von irgendwo über dem Tisch zu kommen."
    ),
    (
        "Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in one "
        "smooth movement."
    ): (
        "Führen Sie Ihre Hand zum Start und warten Sie dort. Sobald die Flasche erscheint, greifen Sie in "
        "einer fließenden Bewegung danach."
    ),
    (
        "If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand and "
        "grasp it with your thumb down."
    ): (
        "Steht die Flasche aufrecht, greifen Sie sie mit dem Daumen nach oben. Steht sie auf dem Kopf, "
        "drehen Sie die Hand und greifen Sie sie mit dem Daumen nach unten."
    ),
    (
        "At some moment your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "Irgendwann vibriert es an Ihrem Daumen oder Ihrem Zeigefinger. Geben Sie so schnell und genau wie "
        "möglich an, an welchem, und führen Sie die Bewegung zu Ende. Schauen Sie auf die Flasche, aber "
        "beachten Sie ihre Lichter nicht."
    ),
    "That was the other finger": "Das war der andere Finger",
    "Please answer sooner": "Bitte antworten Sie schneller",
    "You answered too early": "Sie haben zu früh geantwortet",
    "Wait for the vibration": "Warten Sie auf die Vibration",
    "Stay at the start until the bottle appears": "Bleiben Sie am Start, bis die Flasche erscheint",
    "Please reach for the bottle sooner": "Bitte greifen Sie früher nach der Flasche",
    "Turn your hand to fit the bottle": "Drehen Sie Ihre Hand passend zur Flasche",
    "Bring your hand back to the start": "Führen Sie Ihre Hand zurück zum Start",
    "Please answer the following questions. No answer is right or wrong.": (
        "Bitte beantworten Sie die folgenden Fragen. Es gibt keine richtigen oder falschen Antworten."
    ),
    "How well does each statement describe you?": "Wie gut trifft jede Aussage auf Sie zu?",
    "I notice my heartbeat even when I sit still.": (
        "Ich bemerke meinen Herzschlag, auch wenn ich still sitze."
    ),
    "I know where my hands are without looking at them.": "Ich weiß, wo meine Hände sind, ohne hinzusehen.",
    "I notice even a very light touch on my skin.": (
        "Ich bemerke selbst eine sehr leichte Berührung auf meiner Haut."
    ),
    "I often overlook the signals of my body.": "Ich übersehe oft die Signale meines Körpers.",
    "My reflection sometimes looks unfamiliar to me.": "Mein Spiegelbild kommt mir manchmal fremd vor.",
    "My hands sometimes feel as if they were not mine.": (
        "Meine Hände fühlen sich manchmal an, als wären sie nicht meine."
    ),
    "I sometimes seem to watch my own movements from outside.": (
        "Manchmal scheine ich meine eigenen Bewegungen von außen zu beobachten."
    ),
    "I feel at home in my body.": "Ich fühle mich in meinem Körper zu Hause.",
    "Is there anything that you would like to add?": "Möchten Sie noch etwas hinzufügen?",
    "At the same time": "Gleichzeitig",
    "Not at the same time": "Nicht gleichzeitig",
    "Flash first": "Lichtblitz zuerst",
    "Tone first": "Ton zuerst",
    "Touch first": "Berührung zuerst",
    "Thumb": "Daumen",
    "Index finger": "Zeigefinger",
    "Vibration": "Vibration",
    "There was no vibration": "Es gab keine Vibration",
    "The left one": "Die linke",
    "The right one": "Die rechte",
    "Which of the two hands felt more like your own?": (
        "Welche der beiden Hände fühlte sich mehr wie Ihre eigene an?"
    ),
    "Did the hand that you saw feel like your own?": (
        "Fühlte sich die Hand, die Sie sahen, wie Ihre eigene an?"
    ),
    (
        "Before and after the touches, move a line to where your hidden hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Bewegen Sie vor und nach den Berührungen eine Linie dorthin, wo Sie Ihre verdeckte Hand spüren. "
        "Bewerten Sie dann einige Aussagen. Folgen Sie Ihrem Gefühl. Es gibt keine richtigen oder falschen "
        "Antworten."
    ),
    (
        "In each round you will see a hand being tapped, and feel taps on your own hand. Keep looking at "
        "the hand that you see, and then say whether it felt like your own. No answer is right or wrong."
    ): (
        "In jedem Durchgang sehen Sie, wie eine Hand angetippt wird, und spüren ein Tippen an Ihrer "
        "eigenen Hand. Schauen Sie ununterbrochen auf die gezeigte Hand, und geben Sie dann an, ob sie "
        "sich wie Ihre eigene anfühlte. Es gibt keine richtigen oder falschen Antworten."
    ),
    (
        "In each round you will see a hand being touched, and feel touches on your own hand. Keep looking "
        "at the hand that you see."
    ): (
        "In jedem Durchgang sehen Sie, wie eine Hand berührt wird, und spüren Berührungen an Ihrer eigenen "
        "Hand. Schauen Sie ununterbrochen auf die gezeigte Hand."
    ),
    (
        "In each round you will see two hands being tapped, and feel taps on your own hand. Look between "
        "the two hands, and then choose the one that felt more like your own. If you are not sure, guess."
    ): (
        "In jedem Durchgang sehen Sie, wie zwei Hände angetippt werden, und spüren ein Tippen an Ihrer "
        "eigenen Hand. Schauen Sie zwischen die beiden Hände, und wählen Sie dann diejenige, die sich mehr "
        "wie Ihre eigene anfühlte. Wenn Sie unsicher sind, raten Sie."
    ),
    (
        "In each round your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can. Keep looking at the cross, and ignore the lights."
    ): (
        "In jedem Durchgang vibriert es an Ihrem Daumen oder Ihrem Zeigefinger. Geben Sie so schnell und "
        "genau wie möglich an, an welchem. Schauen Sie ununterbrochen auf das Kreuz, und beachten Sie die "
        "Lichter nicht."
    ),
    "Keep looking at the cross. In each round you will see a flash and feel a touch.": (
        "Schauen Sie ununterbrochen auf das Kreuz. In jedem Durchgang sehen Sie einen Lichtblitz und "
        "spüren eine Berührung."
    ),
    "Keep looking at the cross. In each round you will see a flash and hear a tone.": (
        "Schauen Sie ununterbrochen auf das Kreuz. In jedem Durchgang sehen Sie einen Lichtblitz und hören "
        "einen Ton."
    ),
    "Keep looking at the cross. In each round you will hear a tone and feel a touch.": (
        "Schauen Sie ununterbrochen auf das Kreuz. In jedem Durchgang hören Sie einen Ton und spüren eine "
        "Berührung."
    ),
    (
        "Respond as quickly as you can whenever your hand vibrates, and ignore any sound or moving object. "
        "In some rounds there is no vibration. Then do not respond."
    ): (
        "Reagieren Sie so schnell wie möglich, sobald es an Ihrer Hand vibriert, und beachten Sie "
        "Geräusche und bewegte Objekte nicht. In manchen Durchgängen gibt es keine Vibration. Reagieren "
        "Sie dann nicht."
    ),
    "Rest your hand flat in its marked place, and keep it still. Answer with your other hand.": (
        "Legen Sie Ihre Hand flach an die markierte Stelle, und halten Sie sie ruhig. Antworten Sie mit "
        "der anderen Hand."
    ),
    "Rest your hand in its marked place, and keep it still. Keep looking at the cross.": (
        "Legen Sie Ihre Hand an die markierte Stelle, und halten Sie sie ruhig. Schauen Sie ununterbrochen "
        "auf das Kreuz."
    ),
    (
        "Wait for both, and then report whether they began at the same time. Accuracy matters more than "
        "speed. If you are not sure, make your best guess."
    ): (
        "Warten Sie beides ab, und geben Sie dann an, ob beides gleichzeitig begann. Genauigkeit ist "
        "wichtiger als Schnelligkeit. Wenn Sie unsicher sind, raten Sie so gut wie möglich."
    ),
    (
        "Wait for both, and then report which of them began first. Accuracy matters more than speed. If "
        "you are not sure, make your best guess."
    ): (
        "Warten Sie beides ab, und geben Sie dann an, was zuerst begann. Genauigkeit ist wichtiger als "
        "Schnelligkeit. Wenn Sie unsicher sind, raten Sie so gut wie möglich."
    ),
    "Keep your hand still. Move the line with the arrow keys, and press the space bar.": (
        "Halten Sie Ihre Hand ruhig. Bewegen Sie die Linie mit den Pfeiltasten, und drücken Sie die "
        "Leertaste."
    ),
    "Hold the mouse in your hidden hand. Use your other hand for the keys.": (
        "Halten Sie die Maus in Ihrer verdeckten Hand. Bedienen Sie die Tasten mit der anderen Hand."
    ),
    "Rest your hand at its starting mark. Then move it whenever the dot jumps.": (
        "Legen Sie Ihre Hand an die Startmarkierung. Bewegen Sie sie dann jedes Mal, wenn der Punkt springt."
    ),
    "Rest your hand at its starting mark, and relax it. It will be moved for you.": (
        "Legen Sie Ihre Hand an die Startmarkierung, und entspannen Sie sie. Sie wird für Sie bewegt."
    ),
    "When the hand disappears, the dot jumps once more. After that movement, keep still.": (
        "Wenn die Hand verschwindet, springt der Punkt noch einmal. Halten Sie nach dieser Bewegung still."
    ),
    "I seemed to cause the movements that I saw.": (
        "Es schien, als würde ich die Bewegungen verursachen, die ich sah."
    ),
    "The hand that I saw seemed to control my movements.": (
        "Die Hand, die ich sah, schien meine Bewegungen zu steuern."
    ),
    ("In each round you will see a hand, and a dot that jumps forward and back. Keep looking at the hand."): (
        "In jedem Durchgang sehen Sie eine Hand und einen Punkt, der vor und zurück springt. Schauen Sie "
        "ununterbrochen auf die Hand."
    ),
    (
        "When asked to move, slide your hidden hand so that the seen hand follows the dot. When asked to "
        "relax, let your hand be moved."
    ): (
        "Wenn Sie sich bewegen sollen, schieben Sie Ihre verdeckte Hand so, dass die sichtbare Hand dem "
        "Punkt folgt. Wenn Sie sich entspannen sollen, lassen Sie Ihre Hand bewegen."
    ),
    (
        "At some moment your right thumb or index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "Irgendwann vibriert Ihr rechter Daumen oder Zeigefinger. Geben Sie so schnell und genau wie möglich "
        "an, welcher es war, und führen Sie die Bewegung zu Ende. Schauen Sie auf die Flasche, aber "
        "ignorieren Sie ihre Lichter."
    ),
    (
        "Before and after the touches, move a line to where your left hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Bewegen Sie vor und nach den Berührungen eine Linie dorthin, wo Sie Ihre linke Hand spüren. "
        "Bewerten Sie dann einige Aussagen. Richten Sie sich nach Ihrem Gefühl. Keine Antwort ist richtig "
        "oder falsch."
    ),
    "Lift your left hand and move its fingers. Then rest it flat on the table again.": (
        "Heben Sie Ihre linke Hand, und bewegen Sie die Finger. Legen Sie sie dann wieder flach auf den "
        "Tisch."
    ),
    "Move the line to where you feel the middle knuckle of your left hand.": (
        "Bewegen Sie die Linie dorthin, wo Sie den Mittelfingerknöchel Ihrer linken Hand spüren."
    ),
    (
        "Rest your left hand flat on the table, about 30 cm to the left of the middle of your body. Keep it "
        "still and relaxed. Use your right hand to point, and pinch its thumb and index finger to answer."
    ): (
        "Legen Sie Ihre linke Hand flach auf den Tisch, etwa 30 cm links von Ihrer Körpermitte. Halten Sie "
        "sie still und entspannt. Zeigen Sie mit der rechten Hand, und führen Sie zum Antworten deren Daumen "
        "und Zeigefinger zusammen."
    ),
    "Keep your left hand on the table in front of you, where the headset can see it.": (
        "Lassen Sie Ihre linke Hand vor sich auf dem Tisch liegen, wo das Headset sie sehen kann."
    ),
    (
        "Rest your right hand on the table, with its middle knuckle over the grey spot, and wait there. As "
        "soon as the bottle appears, reach for it in one smooth movement, and close your fingers around it."
    ): (
        "Legen Sie Ihre rechte Hand auf den Tisch, mit dem Mittelfingerknöchel über dem grauen Punkt, und "
        "warten Sie dort. Sobald die Flasche erscheint, greifen Sie in einer fließenden Bewegung danach, und "
        "schließen Sie die Finger um sie."
    ),
    (
        "You will give some answers aloud, and your voice will be recorded. The recordings are kept apart "
        "from the other data."
    ): (
        "Sie geben einige Antworten laut, und Ihre Stimme wird aufgezeichnet. Die Aufnahmen werden getrennt "
        "von den übrigen Daten aufbewahrt."
    ),
    "The task begins here.": "Jetzt beginnt die Aufgabe.",
    "This task uses your left hand.": "In dieser Aufgabe geht es um Ihre linke Hand.",
    "This task uses your right hand.": "In dieser Aufgabe geht es um Ihre rechte Hand.",
    "Answer “together” if they began at the same time, and “apart” if they did not.": (
        "Antworten Sie „gleichzeitig“, wenn beides zur selben Zeit begann, und sonst „nacheinander“."
    ),
    "Bring your hand to its starting position. Then move it whenever the dot jumps.": (
        "Bringen Sie Ihre Hand in die Startposition. Bewegen Sie sie dann jedes Mal, wenn der Punkt springt."
    ),
    "Slide your own hand forward and back, so that the seen hand follows the dot.": (
        "Schieben Sie Ihre eigene Hand so vor und zurück, dass die sichtbare Hand dem Punkt folgt."
    ),
    "Relax your hidden hand, and let it be moved.": (
        "Entspannen Sie Ihre verdeckte Hand, und lassen Sie sie bewegen."
    ),
    "Your hand moved too little. Please move it all the way each time the dot jumps.": (
        "Ihre Hand hat sich zu wenig bewegt. Bitte bewegen Sie sie jedes Mal über die ganze Strecke, wenn "
        "der Punkt springt."
    ),
}
