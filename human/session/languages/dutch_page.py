"""The web page's texts in Dutch. They are machine-translated, and no native speaker has reviewed them."""

PAGE_TEXTS = {
    "Information about this study": "Informatie over dit onderzoek",
    "Read the information again": "De informatie opnieuw lezen",
    "The study is loading. This may take a minute.": "Het onderzoek wordt geladen. Dit kan een minuut duren.",
    "Welcome back. After a short check of your device, you will continue where you stopped.": (
        "Welkom terug. Na een korte controle van uw apparaat gaat u verder waar u was gebleven."
    ),
    "Everything is ready. Please turn off notifications, and stay on this page until the study ends.": (
        "Alles is klaar. Zet meldingen uit en blijf op deze pagina tot het onderzoek is afgelopen."
    ),
    "Start": "Beginnen",
    "Your answer": "Uw antwoord",
    "The study is paused": "Het onderzoek is gepauzeerd",
    "The study runs only while it fills the screen. Your earlier answers are safe.": (
        "Het onderzoek loopt alleen zolang het het hele scherm vult. Uw eerdere antwoorden zijn bewaard."
    ),
    (
        "The zoom, the orientation or the screen has changed, so things would have the wrong size. Please "
        "undo the change, or measure the screen again."
    ): (
        "De zoom, de schermstand of het scherm is veranderd, waardoor de afmetingen niet meer zouden "
        "kloppen. Maak de verandering ongedaan, of meet het scherm opnieuw."
    ),
    "Continue": "Doorgaan",
    "Measure the screen again": "Het scherm opnieuw meten",
    "There is no connection. Your answers are kept, and will be sent when it returns.": (
        "Er is geen verbinding. Uw antwoorden worden bewaard en verzonden zodra de verbinding terug is."
    ),
    "Your answers are being sent. Please keep this page open.": (
        "Uw antwoorden worden verzonden. Laat deze pagina open."
    ),
    "Thank you": "Hartelijk dank",
    "Your answers have been stored. You may close this page.": (
        "Uw antwoorden zijn opgeslagen. U kunt deze pagina sluiten."
    ),
    "Your answers have been stored. This is your completion code:": (
        "Uw antwoorden zijn opgeslagen. Dit is uw voltooiingscode:"
    ),
    "Your answers have been stored. Please confirm your participation with this link.": (
        "Uw antwoorden zijn opgeslagen. Bevestig uw deelname via deze link."
    ),
    "Confirm my participation": "Mijn deelname bevestigen",
    "Measure your screen": "Meet uw scherm",
    (
        "This study needs the size of your screen. Please take a bank card, or another card of that size. "
        "It serves only as a ruler, and nothing on it is read.\n\n"
        "The page will now fill the screen."
    ): (
        "Dit onderzoek heeft de grootte van uw scherm nodig. Pak een bankpas, of een andere pas van dat "
        "formaat. Die dient alleen als liniaal, en er wordt niets van gelezen.\n\n"
        "De pagina vult nu het hele scherm."
    ),
    "Hold the card against the screen, and enlarge the rectangle until both are equally wide.": (
        "Houd de pas tegen het scherm en vergroot de rechthoek tot beide even breed zijn."
    ),
    "Once more, to be sure: shrink the rectangle until it is as wide as the card.": (
        "Nog een keer, voor de zekerheid: verklein de rechthoek tot die even breed is als de pas."
    ),
    "Width of the rectangle": "Breedte van de rechthoek",
    "The two sizes were not the same. Please match the card again, as exactly as you can.": (
        "De twee maten waren niet gelijk. Stem de rechthoek opnieuw zo nauwkeurig mogelijk af op de pas."
    ),
    "That size cannot be right. Please match the long side of the card (8.56 cm).": (
        "Die maat kan niet kloppen. Gebruik de lange zijde van de pas (8,56 cm)."
    ),
    "The page must fill the screen, without a change of zoom. Please hold a phone or a tablet sideways.": (
        "De pagina moet het hele scherm vullen, zonder dat de zoom verandert. Houd een telefoon of tablet "
        "liggend."
    ),
    "Skip in this demo": "Overslaan in deze demo",
    "Align the table": "Lijn de tafel uit",
    (
        "Please sit at an empty table in a bright room, and put the controllers aside. In virtual reality, "
        "you will rest both hands on the table for a moment. You will then return to this page."
    ): (
        "Ga in een goed verlichte kamer aan een lege tafel zitten en leg de controllers weg. In virtual "
        "reality legt u beide handen even op de tafel. Daarna keert u terug naar deze pagina."
    ),
    (
        "The table could not be aligned. Please turn on hand tracking in the headset's settings, allow this "
        "page to use it, and put the controllers aside."
    ): (
        "De tafel kon niet worden uitgelijnd. Zet handtracking aan in de instellingen van de headset, sta "
        "deze pagina toe die te gebruiken en leg de controllers weg."
    ),
    "Enter virtual reality": "Virtual reality starten",
    "The study is running in virtual reality.": "Het onderzoek loopt in virtual reality.",
    "You have left virtual reality. Your earlier answers are safe.": (
        "U hebt virtual reality verlaten. Uw eerdere antwoorden zijn bewaard."
    ),
    (
        "Lay both hands flat on the real table, side by side and equally far from its edge, each in front of "
        "its shoulder or a little further out. Keep them still. You will not see them."
    ): (
        "Leg beide handen plat op de echte tafel, naast elkaar en even ver van de rand, elk voor de eigen "
        "schouder of iets verder naar buiten. Houd ze stil. U zult ze niet zien."
    ),
    "The study is paused. Rest your hands on the table, uncovered and apart, and keep them still.": (
        "Het onderzoek is gepauzeerd. Leg uw handen onbedekt en uit elkaar op de tafel, en houd ze stil."
    ),
    "pinch the thumb and index finger, or pull the trigger": (
        "duim en wijsvinger tegen elkaar drukken, of de trekker overhalen"
    ),
    "pinch the thumb and middle finger, or press the grip button": (
        "duim en middelvinger tegen elkaar drukken, of de grijpknop indrukken"
    ),
    "This study needs a VR headset. Please open the link in the browser of one.": (
        "Voor dit onderzoek is een VR-headset nodig. Open de link in de browser van de headset."
    ),
    "This study needs hand tracking, which this headset or its browser lacks.": (
        "Voor dit onderzoek is handtracking nodig, en deze headset of de browser ervan heeft dat niet."
    ),
    "This study needs JavaScript. Please enable it, and reload the page.": (
        "Voor dit onderzoek is JavaScript nodig. Schakel het in en laad de pagina opnieuw."
    ),
    "This study needs a secure address that begins with https. Please tell the researchers.": (
        "Voor dit onderzoek is een beveiligd adres nodig dat met https begint. Meld dit aan de onderzoekers."
    ),
    "This browser cannot run the study. Please use a recent version of Chrome, Edge, Firefox or Safari.": (
        "Deze browser kan het onderzoek niet uitvoeren. Gebruik een recente versie van Chrome, Edge, Firefox "
        "of Safari."
    ),
    "A privacy setting makes this browser's clock too coarse. Please use another browser.": (
        "Door een privacy-instelling is de klok van deze browser te onnauwkeurig. Gebruik een andere browser."
    ),
    "This study needs a computer with a keyboard. Please open the link on one.": (
        "Voor dit onderzoek is een computer met toetsenbord nodig. Open de link op zo’n computer."
    ),
    "This study needs a touch screen. Please open the link on a phone or a tablet.": (
        "Voor dit onderzoek is een aanraakscherm nodig. Open de link op een telefoon of tablet."
    ),
    "We are sorry: this screen is too small for the study. Please use a larger one.": (
        "Helaas is dit scherm te klein voor het onderzoek. Gebruik een groter scherm."
    ),
    "This study is already open in another tab or window. Please continue there.": (
        "Dit onderzoek is al geopend in een ander tabblad of venster. Ga daar verder."
    ),
    "We are sorry: this study has all the participants that it needs. Thank you for your interest.": (
        "Helaas heeft dit onderzoek al genoeg deelnemers. Bedankt voor uw belangstelling."
    ),
    (
        "You have already begun or completed this study. To continue, open the link in the browser in which "
        "you began."
    ): (
        "U bent al aan dit onderzoek begonnen, of hebt het al afgerond. Om verder te gaan, opent u de link "
        "in de browser waarin u bent begonnen."
    ),
    "This link is incomplete. Please open the study from the site on which you signed up.": (
        "Deze link is onvolledig. Open het onderzoek via de site waarop u zich hebt aangemeld."
    ),
    "We are sorry: your answers could not be stored. Please tell the researchers.": (
        "Helaas konden uw antwoorden niet worden opgeslagen. Meld dit aan de onderzoekers."
    ),
    "Something went wrong": "Er is iets misgegaan",
    "Please reload the page to continue. If this happens again, send the researchers this message:": (
        "Laad de pagina opnieuw om verder te gaan. Als dit weer gebeurt, stuur de onderzoekers dan dit "
        "bericht:"
    ),
    "Reload": "Opnieuw laden",
    "This part of the study is only for people who have completed the previous part.": (
        "Dit deel van het onderzoek is alleen voor wie het vorige deel heeft afgerond."
    ),
    "Someone began this study on this device, and has not finished it. Was that you?": (
        "Iemand is op dit apparaat aan dit onderzoek begonnen en heeft het niet afgemaakt. Was u dat?"
    ),
    "Yes, continue my session": "Ja, mijn sessie voortzetten",
    "No, I am a new participant": "Nee, ik ben een nieuwe deelnemer",
    "Check your devices": "Controleer uw apparaten",
    "Please connect the vibrators, attach them as you were told, and turn up the volume.": (
        "Sluit de trilelementen aan, bevestig ze zoals u is uitgelegd en zet het volume hoger."
    ),
    (
        "Please hold your phone in your hand. Turn vibration on, and turn off silent mode, Do Not Disturb "
        "and the battery saver."
    ): (
        "Houd uw telefoon in uw hand. Zet trillen aan, en zet de stille modus, Niet storen en de "
        "batterijbesparing uit."
    ),
    "Please put on wired headphones, and set a comfortable volume.": (
        "Zet een koptelefoon met snoer op en stel een prettig volume in."
    ),
    (
        "You will answer by speaking. Please sit in a quiet room, and allow this page to use the microphone. "
        "Nothing from this check is kept."
    ): (
        "U antwoordt door te spreken. Ga in een stille kamer zitten en sta deze pagina toe de microfoon te "
        "gebruiken. Van deze controle wordt niets bewaard."
    ),
    "Please hold the left controller in your left hand.": "Houd de linkercontroller in uw linkerhand.",
    "Please hold the right controller in your right hand.": "Houd de rechtercontroller in uw rechterhand.",
    "Please hold one controller in each hand.": "Houd in elke hand een controller.",
    "The sound is being checked.": "Het geluid wordt gecontroleerd.",
    "Count only the vibrations that you feel here: {site}": (
        "Tel alleen de trillingen die u hier voelt: {site}"
    ),
    "Count only the tones in your left ear.": "Tel alleen de tonen in uw linkeroor.",
    "Count only the tones in your right ear.": "Tel alleen de tonen in uw rechteroor.",
    "Count only the vibrations of the left controller.": "Tel alleen de trillingen van de linkercontroller.",
    "Count only the vibrations of the right controller.": (
        "Tel alleen de trillingen van de rechtercontroller."
    ),
    "How many did you count?": "Hoeveel hebt u er geteld?",
    "That was not the number. Please check the vibration, and try once more.": (
        "Dat aantal klopt niet. Controleer de trilling en probeer het nog een keer."
    ),
    (
        "That was not the number. Please check the volume and that each earpiece is on the correct ear, and "
        "try once more."
    ): (
        "Dat aantal klopt niet. Controleer het volume en of elke kant op het juiste oor zit, en probeer het "
        "nog een keer."
    ),
    "Next, please stay silent for a few seconds. Then read some words aloud.": (
        "Wees nu een paar seconden stil. Lees daarna enkele woorden hardop voor."
    ),
    "Your voice was too faint. Please move closer to the microphone, and try again.": (
        "Uw stem was te zacht. Ga dichter bij de microfoon zitten en probeer het opnieuw."
    ),
    "Please stay silent.": "Blijf alstublieft stil.",
    "Read aloud, in your normal voice: one, two, three, four, five.": (
        "Lees met uw normale stem hardop voor: een, twee, drie, vier, vijf."
    ),
    "This study needs a phone that can vibrate. Please open it in Chrome on Android.": (
        "Voor dit onderzoek is een telefoon nodig die kan trillen. Open het in Chrome op Android."
    ),
    "This study needs a microphone. Please allow the use of one, and reload the page.": (
        "Voor dit onderzoek is een microfoon nodig. Sta het gebruik ervan toe en laad de pagina opnieuw."
    ),
    (
        "This study needs a sound device with more channels. Please connect it, select it as the output and "
        "reload the page."
    ): (
        "Voor dit onderzoek is een audioapparaat met meer kanalen nodig. Sluit het aan, kies het als uitvoer "
        "en laad de pagina opnieuw."
    ),
    "This browser cannot time sounds exactly enough. Please use Chrome or Edge.": (
        "Deze browser kan geluiden niet nauwkeurig genoeg timen. Gebruik Chrome of Edge."
    ),
    (
        "The sound on this device is delayed too much. Please disconnect any wireless sound device, and "
        "reload the page."
    ): (
        "Het geluid op dit apparaat heeft te veel vertraging. Koppel draadloze audioapparaten los en laad de "
        "pagina opnieuw."
    ),
    "We are sorry: this device does not deliver the vibrations that the study needs.": (
        "Helaas geeft dit apparaat niet de trillingen die voor het onderzoek nodig zijn."
    ),
    "We are sorry: this device does not deliver a separate sound to each ear.": (
        "Helaas geeft dit apparaat niet aan elk oor een apart geluid."
    ),
    "We are sorry: this microphone cannot tell your voice from the background noise.": (
        "Helaas kan deze microfoon uw stem niet van het achtergrondgeluid onderscheiden."
    ),
    "A device was plugged in or unplugged during the check. Please reload the page.": (
        "Tijdens de controle is een apparaat aangesloten of losgekoppeld. Laad de pagina opnieuw."
    ),
    (
        "Rest it on the mouse, or on the touchpad if you have no mouse. This is its starting position. "
        "Cover it with a cloth, so that you cannot see it. Use your other hand for the keys."
    ): (
        "Leg haar op de muis, of op het touchpad als u geen muis hebt. Dat is de startpositie. Bedek haar "
        "met een doek, zodat u haar niet ziet. Gebruik uw andere hand voor de toetsen."
    ),
    "Tap the screen to go on.": "Tik op het scherm om verder te gaan.",
    "Tap your answer.": "Tik op uw antwoord.",
    "Enter the number, and tap ✓.": "Voer het getal in, en tik op ✓.",
    "If you prefer not to say, only tap ✓.": "Als u het liever niet zegt, tik dan alleen op ✓.",
    "Tap where the line should be.": "Tik waar de lijn moet staan.",
    "Keep your hand still. Move the line with the buttons, and tap ✓.": (
        "Houd uw hand stil. Verplaats de lijn met de knoppen, en tik op ✓."
    ),
    "Tap on the line.": "Tik op de lijn.",
    "Answer with the buttons at the lower edge of the screen:": (
        "Antwoord met de knoppen onderaan het scherm:"
    ),
    "The hand follows your finger. Move down to start, up to reach, and sideways to turn it.": (
        "De hand volgt uw vinger. Beweeg omlaag om te beginnen, omhoog om te reiken, en opzij om haar te "
        "draaien."
    ),
    "The hand follows your finger. Use your other hand for the buttons.": (
        "De hand volgt uw vinger. Gebruik uw andere hand voor de knoppen."
    ),
    "Tap your answers.": "Tik op uw antwoorden.",
    "Pinch or pull the trigger to go on.": (
        "Knijp uw vingers samen of haal de trekker over om verder te gaan."
    ),
    "Point at your answer, and pinch or pull the trigger.": (
        "Wijs uw antwoord aan, en knijp uw vingers samen of haal de trekker over."
    ),
    "Select the digits, and then ✓.": "Kies de cijfers, en daarna ✓.",
    "If you prefer not to say, only select ✓.": "Als u het liever niet zegt, kies dan alleen ✓.",
    "Move your free hand sideways to move the line. Then pinch or pull the trigger.": (
        "Beweeg uw vrije hand opzij om de lijn te verplaatsen. Knijp daarna uw vingers samen of haal de "
        "trekker over."
    ),
    "Point at the line, and pinch or pull the trigger.": (
        "Wijs de lijn aan, en knijp uw vingers samen of haal de trekker over."
    ),
    "Answer with your free hand:": "Antwoord met uw vrije hand:",
    "Point at your answers, and pinch or pull the trigger.": (
        "Wijs uw antwoorden aan, en knijp uw vingers samen of haal de trekker over."
    ),
}
