"""The built-in texts in Dutch. They are machine-translated, and no native speaker has reviewed them."""

from .dutch_page import PAGE_TEXTS

WORDS = {
    "hand": "hand",
    "tendon": "pees",
    "thumb": "duim",
    "index": "wijsvinger",
    "left": "links",
    "right": "rechts",
    "yes": "ja",
    "no": "nee",
    "space": "spatiebalk",
    "return": "Enter",
    "touch": "aanraking",
    "flash": "flits",
    "tone": "toon",
    "together": "tegelijk",
    "apart": "na elkaar",
}
TEXTS = {
    **PAGE_TEXTS,
    "Press the space bar or click to go on.": "Druk op de spatiebalk of klik om verder te gaan.",
    "Do you agree to take part?": "Stemt u in met deelname?",
    "I agree": "Ik stem in",
    "I do not agree": "Ik stem niet in",
    "Nothing about you has been stored. Thank you for your interest.": (
        "Er zijn geen gegevens over u opgeslagen. Bedankt voor uw belangstelling."
    ),
    "I prefer not to say": "Zeg ik liever niet",
    "Click your answer, or choose it with the arrow keys and press the space bar.": (
        "Klik op uw antwoord, of kies het met de pijltjestoetsen en druk op de spatiebalk."
    ),
    "Type the number and press Enter.": "Typ het getal en druk op Enter.",
    "If you prefer not to say, only press Enter.": "Als u het liever niet zegt, druk dan alleen op Enter.",
    "Move the line with the mouse or the arrow keys. Then click, or press the space bar.": (
        "Verplaats de lijn met de muis of de pijltjestoetsen. Klik daarna, of druk op de spatiebalk."
    ),
    "Click on the line, or move the mark with the arrow keys and press the space bar.": (
        "Klik op de lijn, of verplaats de markering met de pijltjestoetsen en druk op de spatiebalk."
    ),
    "No": "Nee",
    "Yes": "Ja",
    "Answer with these keys:": "Antwoord met deze toetsen:",
    "Answer aloud, with one of these words:": "Antwoord hardop met een van deze woorden:",
    "The hand follows the pointer. Move back to start, forward to reach, and sideways to turn it.": (
        "De hand volgt de aanwijzer. Beweeg naar achteren om te beginnen, naar voren om te reiken en opzij "
        "om de hand te draaien."
    ),
    "Please be silent for a moment.": "Wilt u even stil zijn?",
    "Please say any word, to test the microphone.": "Zeg een willekeurig woord om de microfoon te testen.",
    "First, some practice.": "Eerst gaat u even oefenen.",
    "Let us practise once more.": "We oefenen nog een keer.",
    "Please call the experimenter.": "Roep alstublieft de proefleider.",
    "The experiment begins here.": "Nu begint het experiment.",
    "The next part begins here.": "Nu begint het volgende deel.",
    "Take a break.": "Neem even pauze.",
    "Paused.": "Gepauzeerd.",
    "Please wait for the experimenter.": "Wacht alstublieft op de proefleider.",
    "Correct": "Goed",
    "Wrong": "Fout",
    "Touch": "Aanraking",
    "Say your answer aloud.": "Zeg uw antwoord hardop.",
    "Click your answers, or use the arrow keys and Enter.": (
        "Klik op uw antwoorden, of gebruik de pijltjestoetsen en Enter."
    ),
    "Please answer the highlighted questions.": "Beantwoord alstublieft de gemarkeerde vragen.",
    "(optional)": "(optioneel)",
    "Back": "Vorige",
    "Next": "Volgende",
    "Finish": "Klaar",
    (
        "You are invited to take part in a study of how people perceive their own body.\n\n"
        "Taking part is your choice. You may take a break or stop at any time, without giving a reason. "
        "Your answers are stored under a code, not under your name.\n\n"
        "If anything is unclear, please ask the researchers before you agree."
    ): (
        "U wordt uitgenodigd om deel te nemen aan een onderzoek naar hoe mensen hun eigen lichaam "
        "waarnemen.\n\n"
        "Deelname is vrijwillig. U kunt op elk moment pauzeren of stoppen, zonder een reden te geven. Uw "
        "antwoorden worden opgeslagen onder een code, niet onder uw naam.\n\n"
        "Als iets onduidelijk is, vraag het dan de onderzoekers voordat u toestemt."
    ),
    (
        "That was all. Thank you for taking part.\n\n"
        "The study asks how the brain joins sight and touch into a sense of the body. The researchers "
        "will gladly answer your questions."
    ): (
        "Dat was alles. Bedankt voor uw deelname.\n\n"
        "Het onderzoek gaat na hoe de hersenen zicht en tast samenvoegen tot een lichaamsgevoel. De "
        "onderzoekers beantwoorden graag uw vragen."
    ),
    "Which hand do you mostly use?": "Welke hand gebruikt u het meest?",
    "Left": "Links",
    "Right": "Rechts",
    "Both alike": "Beide evenveel",
    "How old are you, in years?": "Hoe oud bent u, in jaren?",
    "What is your sex?": "Wat is uw geslacht?",
    "Female": "Vrouw",
    "Male": "Man",
    "Other": "Anders",
    "Follow your instructions and the prompts on the screen.": (
        "Volg uw instructies en de aanwijzingen op het scherm."
    ),
    "Not at all": "Helemaal niet",
    "Moderately": "Matig",
    "Completely": "Volledig",
    "Strongly disagree": "Helemaal mee oneens",
    "Strongly agree": "Helemaal mee eens",
    (
        "Rest your hand in its marked place, where you cannot see it, and keep it still and relaxed. Use "
        "your other hand for the mouse or the keys."
    ): (
        "Leg uw hand op de gemarkeerde plek, waar u hem niet kunt zien, en houd hem stil en ontspannen. "
        "Gebruik uw andere hand voor de muis of de toetsen."
    ),
    (
        "In each round, keep looking at what is shown on the table. You may see it being touched, and feel "
        "touches on your own hand."
    ): (
        "Blijf in elke ronde kijken naar wat er op de tafel wordt getoond. Mogelijk ziet u dat het wordt "
        "aangeraakt en voelt u aanrakingen op uw eigen hand."
    ),
    "Answer each question by what you feel. No answer is right or wrong.": (
        "Beantwoord elke vraag naar wat u voelt. Er zijn geen goede of foute antwoorden."
    ),
    "When what you see begins to feel like your own hand, press the space bar once.": (
        "Druk één keer op de spatiebalk zodra wat u ziet als uw eigen hand begint aan te voelen."
    ),
    "Lift your hand and move your fingers. Then rest it in its place again.": (
        "Til uw hand op en beweeg uw vingers. Leg hem daarna weer op zijn plek."
    ),
    "Move the line to where you feel the middle of your hidden hand.": (
        "Verplaats de lijn naar de plek waar u het midden van uw verborgen hand voelt."
    ),
    "Say the number on the ruler that is above the middle of your hidden hand.": (
        "Noem het getal op de liniaal dat zich boven het midden van uw verborgen hand bevindt."
    ),
    "Move the line to where you saw the middle of the hand.": (
        "Verplaats de lijn naar de plek waar u het midden van de hand zag."
    ),
    "Say the number on the ruler that is above the middle of the hand that you saw.": (
        "Noem het getal op de liniaal dat zich boven het midden bevindt van de hand die u zag."
    ),
    "Rest your hand on the sliding support, where you cannot see it. If it moves by itself, do not resist. "
    "Use your other hand for the mouse or the keys.": (
        "Leg uw hand op de verschuifbare steun, waar u haar niet kunt zien. Bied geen weerstand als zij "
        "vanzelf beweegt. Gebruik uw andere hand voor de muis of de toetsen."
    ),
    "The hand that I saw seemed to be my own.": "De hand die ik zag, leek mijn eigen hand te zijn.",
    "I seemed to have three hands.": "Het leek alsof ik drie handen had.",
    "That hand seemed to be a part of me.": "Die hand leek een deel van mij te zijn.",
    "Whatever happened to that hand seemed to happen to me.": (
        "Wat er met die hand gebeurde, leek met mij te gebeuren."
    ),
    "That hand stayed a thing apart from my body.": "Die hand bleef een ding dat losstond van mijn lichaam.",
    "The touch seemed to come from the place where I saw it.": (
        "De aanraking leek te komen van de plek waar ik haar zag."
    ),
    "What I saw seemed to make the touch that I felt.": (
        "Wat ik zag, leek de aanraking te veroorzaken die ik voelde."
    ),
    "The seen and the felt stroke seemed to be one event.": (
        "De geziene en de gevoelde streek leken één gebeurtenis te zijn."
    ),
    "My hidden hand seemed to change its size.": "Mijn verborgen hand leek van grootte te veranderen.",
    "The touch seemed to come from somewhere above the table.": (
        "De aanraking leek ergens van boven de tafel te komen."
    ),
    (
        "Bring your hand to the start and wait there. As soon as the bottle appears, reach for it in one "
        "smooth movement."
    ): (
        "Breng uw hand naar het startpunt en wacht daar. Reik in één vloeiende beweging naar de fles zodra "
        "die verschijnt."
    ),
    (
        "If the bottle is upright, grasp it with your thumb up. If it is upside down, turn your hand and "
        "grasp it with your thumb down."
    ): (
        "Staat de fles rechtop, pak hem dan met uw duim omhoog. Staat hij ondersteboven, draai dan uw hand "
        "en pak hem met uw duim omlaag."
    ),
    (
        "At some moment your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "Op een bepaald moment trilt uw duim of uw wijsvinger. Geef zo snel en nauwkeurig mogelijk aan "
        "welke, en maak de beweging af. Kijk naar de fles, maar negeer de lichtjes."
    ),
    "That was the other finger": "Dat was de andere vinger",
    "Please answer sooner": "Antwoord alstublieft sneller",
    "You answered too early": "U antwoordde te vroeg",
    "Wait for the vibration": "Wacht op de trilling",
    "Stay at the start until the bottle appears": "Blijf bij het startpunt tot de fles verschijnt",
    "Please reach for the bottle sooner": "Reik alstublieft eerder naar de fles",
    "Turn your hand to fit the bottle": "Draai uw hand zodat die bij de fles past",
    "Bring your hand back to the start": "Breng uw hand terug naar het startpunt",
    "Please answer the following questions. No answer is right or wrong.": (
        "Beantwoord alstublieft de volgende vragen. Er zijn geen goede of foute antwoorden."
    ),
    "How well does each statement describe you?": "Hoe goed past elke uitspraak bij u?",
    "I notice my heartbeat even when I sit still.": "Ik merk mijn hartslag op, zelfs als ik stilzit.",
    "I know where my hands are without looking at them.": (
        "Ik weet waar mijn handen zijn zonder ernaar te kijken."
    ),
    "I notice even a very light touch on my skin.": "Ik merk zelfs een heel lichte aanraking op mijn huid.",
    "I often overlook the signals of my body.": "Ik mis vaak de signalen van mijn lichaam.",
    "My reflection sometimes looks unfamiliar to me.": "Mijn spiegelbeeld komt me soms vreemd voor.",
    "My hands sometimes feel as if they were not mine.": (
        "Mijn handen voelen soms alsof ze niet van mij zijn."
    ),
    "I sometimes seem to watch my own movements from outside.": (
        "Soms lijkt het alsof ik mijn eigen bewegingen van buitenaf bekijk."
    ),
    "I feel at home in my body.": "Ik voel me thuis in mijn lichaam.",
    "Is there anything that you would like to add?": "Wilt u nog iets toevoegen?",
    "At the same time": "Tegelijk",
    "Not at the same time": "Niet tegelijk",
    "Flash first": "Flits eerst",
    "Tone first": "Toon eerst",
    "Touch first": "Aanraking eerst",
    "Thumb": "Duim",
    "Index finger": "Wijsvinger",
    "Vibration": "Trilling",
    "There was no vibration": "Er was geen trilling",
    "The left one": "De linker",
    "The right one": "De rechter",
    "Which of the two hands felt more like your own?": (
        "Welke van de twee handen voelde het meest als die van uzelf?"
    ),
    "Did the hand that you saw feel like your own?": "Voelde de hand die u zag als die van uzelf?",
    (
        "Before and after the touches, move a line to where your hidden hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Verplaats voor en na de aanrakingen een lijn naar de plek waar u uw verborgen hand voelt. "
        "Beoordeel daarna enkele uitspraken. Ga af op uw gevoel. Er zijn geen goede of foute antwoorden."
    ),
    (
        "In each round you will see a hand being tapped, and feel taps on your own hand. Keep looking at "
        "the hand that you see, and then say whether it felt like your own. No answer is right or wrong."
    ): (
        "In elke ronde ziet u dat een hand wordt aangetikt en voelt u tikjes op uw eigen hand. Blijf "
        "kijken naar de hand die u ziet, en geef daarna aan of die als uw eigen hand voelde. Er zijn geen "
        "goede of foute antwoorden."
    ),
    (
        "In each round you will see a hand being touched, and feel touches on your own hand. Keep looking "
        "at the hand that you see."
    ): (
        "In elke ronde ziet u dat een hand wordt aangeraakt en voelt u aanrakingen op uw eigen hand. Blijf "
        "kijken naar de hand die u ziet."
    ),
    (
        "In each round you will see two hands being tapped, and feel taps on your own hand. Look between "
        "the two hands, and then choose the one that felt more like your own. If you are not sure, guess."
    ): (
        "In elke ronde ziet u dat twee handen worden aangetikt en voelt u tikjes op uw eigen hand. Kijk "
        "tussen de twee handen, en kies daarna de hand die het meest als die van uzelf voelde. Als u "
        "twijfelt, gok dan."
    ),
    (
        "In each round your thumb or your index finger will vibrate. Report which one, as quickly and "
        "accurately as you can. Keep looking at the cross, and ignore the lights."
    ): (
        "In elke ronde trilt uw duim of uw wijsvinger. Geef zo snel en nauwkeurig mogelijk aan welke. "
        "Blijf naar het kruis kijken en negeer de lichtjes."
    ),
    "Keep looking at the cross. In each round you will see a flash and feel a touch.": (
        "Blijf naar het kruis kijken. In elke ronde ziet u een flits en voelt u een aanraking."
    ),
    "Keep looking at the cross. In each round you will see a flash and hear a tone.": (
        "Blijf naar het kruis kijken. In elke ronde ziet u een flits en hoort u een toon."
    ),
    "Keep looking at the cross. In each round you will hear a tone and feel a touch.": (
        "Blijf naar het kruis kijken. In elke ronde hoort u een toon en voelt u een aanraking."
    ),
    (
        "Respond as quickly as you can whenever your hand vibrates, and ignore any sound or moving object. "
        "In some rounds there is no vibration. Then do not respond."
    ): (
        "Reageer zo snel mogelijk zodra uw hand trilt, en negeer geluiden en bewegende voorwerpen. In "
        "sommige rondes is er geen trilling. Reageer dan niet."
    ),
    "Rest your hand flat in its marked place, and keep it still. Answer with your other hand.": (
        "Leg uw hand plat op de gemarkeerde plek en houd hem stil. Antwoord met uw andere hand."
    ),
    "Rest your hand in its marked place, and keep it still. Keep looking at the cross.": (
        "Leg uw hand op de gemarkeerde plek en houd hem stil. Blijf naar het kruis kijken."
    ),
    (
        "Wait for both, and then report whether they began at the same time. Accuracy matters more than "
        "speed. If you are not sure, make your best guess."
    ): (
        "Wacht beide af, en geef daarna aan of ze tegelijk begonnen. Nauwkeurigheid is belangrijker dan "
        "snelheid. Als u twijfelt, gok dan zo goed mogelijk."
    ),
    (
        "Wait for both, and then report which of them began first. Accuracy matters more than speed. If "
        "you are not sure, make your best guess."
    ): (
        "Wacht beide af, en geef daarna aan welke het eerst begon. Nauwkeurigheid is belangrijker dan "
        "snelheid. Als u twijfelt, gok dan zo goed mogelijk."
    ),
    "Keep your hand still. Move the line with the arrow keys, and press the space bar.": (
        "Houd uw hand stil. Verplaats de lijn met de pijltjestoetsen en druk op de spatiebalk."
    ),
    "Hold the mouse in your hidden hand. Use your other hand for the keys.": (
        "Houd de muis in uw verborgen hand. Gebruik uw andere hand voor de toetsen."
    ),
    "Rest your hand at its starting mark. Then move it whenever the dot jumps.": (
        "Leg uw hand op de startmarkering. Beweeg haar daarna telkens wanneer de stip verspringt."
    ),
    "Rest your hand at its starting mark, and relax it. It will be moved for you.": (
        "Leg uw hand op de startmarkering en ontspan haar. Zij wordt voor u bewogen."
    ),
    "When the hand disappears, the dot jumps once more. After that movement, keep still.": (
        "Als de hand verdwijnt, verspringt de stip nog één keer. Houd uw hand na die beweging stil."
    ),
    "I seemed to cause the movements that I saw.": (
        "Het leek alsof ik de bewegingen veroorzaakte die ik zag."
    ),
    "The hand that I saw seemed to control my movements.": (
        "De hand die ik zag leek mijn bewegingen te sturen."
    ),
    ("In each round you will see a hand, and a dot that jumps forward and back. Keep looking at the hand."): (
        "In elke ronde ziet u een hand en een stip die naar voren en terug springt. Blijf naar de hand "
        "kijken."
    ),
    (
        "When asked to move, slide your hidden hand so that the seen hand follows the dot. When asked to "
        "relax, let your hand be moved."
    ): (
        "Als u moet bewegen, schuift u uw verborgen hand zo dat de zichtbare hand de stip volgt. Als u "
        "moet ontspannen, laat u uw hand bewegen."
    ),
    (
        "At some moment your right thumb or index finger will vibrate. Report which one, as quickly and "
        "accurately as you can, and finish the reach. Watch the bottle, but ignore its lights."
    ): (
        "Op een bepaald moment trilt uw rechterduim of rechterwijsvinger. Geef zo snel en nauwkeurig "
        "mogelijk aan welke het was, en maak de beweging af. Kijk naar de fles, maar negeer de lichtjes erop."
    ),
    (
        "Before and after the touches, move a line to where your left hand feels to be. Then rate some "
        "statements. Go by what you feel. No answer is right or wrong."
    ): (
        "Verplaats voor en na de aanrakingen een lijn naar de plek waar u uw linkerhand voelt. Beoordeel "
        "daarna enkele uitspraken. Ga op uw gevoel af. Geen enkel antwoord is goed of fout."
    ),
    "Lift your left hand and move its fingers. Then rest it flat on the table again.": (
        "Til uw linkerhand op en beweeg de vingers. Leg de hand daarna weer plat op de tafel."
    ),
    "Move the line to where you feel the middle knuckle of your left hand.": (
        "Verplaats de lijn naar de plek waar u de knokkel van uw linkermiddelvinger voelt."
    ),
    (
        "Rest your left hand flat on the table, about 30 cm to the left of the middle of your body. Keep it "
        "still and relaxed. Use your right hand to point, and pinch its thumb and index finger to answer."
    ): (
        "Leg uw linkerhand plat op de tafel, ongeveer 30 cm links van het midden van uw lichaam. Houd de "
        "hand stil en ontspannen. Wijs met uw rechterhand, en druk de duim en wijsvinger daarvan tegen "
        "elkaar om te antwoorden."
    ),
    "Keep your left hand on the table in front of you, where the headset can see it.": (
        "Laat uw linkerhand voor u op tafel liggen, waar de headset hem kan zien."
    ),
    (
        "Rest your right hand on the table, with its middle knuckle over the grey spot, and wait there. As "
        "soon as the bottle appears, reach for it in one smooth movement, and close your fingers around it."
    ): (
        "Leg uw rechterhand op de tafel, met de knokkel van de middelvinger boven de grijze stip, en wacht "
        "daar. Zodra de fles verschijnt, reikt u er in één vloeiende beweging naar en sluit u uw vingers "
        "eromheen."
    ),
    (
        "You will give some answers aloud, and your voice will be recorded. The recordings are kept apart "
        "from the other data."
    ): (
        "U geeft sommige antwoorden hardop, en uw stem wordt opgenomen. De opnamen worden gescheiden van de "
        "andere gegevens bewaard."
    ),
    "The task begins here.": "Nu begint de taak.",
    "This task uses your left hand.": "Deze taak gaat om uw linkerhand.",
    "This task uses your right hand.": "Deze taak gaat om uw rechterhand.",
    "Answer “together” if they began at the same time, and “apart” if they did not.": (
        "Antwoord ‘tegelijk’ als ze op hetzelfde moment begonnen, en anders ‘na elkaar’."
    ),
    "Bring your hand to its starting position. Then move it whenever the dot jumps.": (
        "Breng uw hand naar de startpositie. Beweeg haar daarna telkens wanneer de stip verspringt."
    ),
    "Slide your own hand forward and back, so that the seen hand follows the dot.": (
        "Schuif uw eigen hand zo naar voren en terug dat de zichtbare hand de stip volgt."
    ),
    "Relax your hidden hand, and let it be moved.": "Ontspan uw verborgen hand, en laat haar bewegen.",
    "Your hand moved too little. Please move it all the way each time the dot jumps.": (
        "Uw hand bewoog te weinig. Beweeg haar over de hele afstand, telkens wanneer de stip verspringt."
    ),
}
