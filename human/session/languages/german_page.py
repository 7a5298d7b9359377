"""The web page's texts in German. They are machine-translated, and no native speaker has reviewed them."""

PAGE_TEXTS = {
    "Information about this study": "Informationen zu dieser Studie",
    "Read the information again": "Informationen noch einmal lesen",
    "The study is loading. This may take a minute.": "Die Studie wird geladen. Das kann eine Minute dauern.",
    "Welcome back. After a short check of your device, you will continue where you stopped.": (
        "Willkommen zurück. Nach einer kurzen Prüfung Ihres Geräts geht es dort weiter, wo Sie aufgehört "
        "haben."
    ),
    "Everything is ready. Please turn off notifications, and stay on this page until the study ends.": (
        "Alles ist bereit. Bitte schalten Sie Benachrichtigungen aus, und bleiben Sie bis zum Ende der "
        "Studie auf dieser Seite."
    ),
    "Start": "Starten",
    "Your answer": "Ihre Antwort",
    "The study is paused": "Die Studie ist angehalten",
    "The study runs only while it fills the screen. Your earlier answers are safe.": (
        "Die Studie läuft nur, solange sie den ganzen Bildschirm füllt. Ihre bisherigen Antworten bleiben "
        "erhalten."
    ),
    (
        "The zoom, the orientation or the screen has changed, so things would have the wrong size. Please "
        "undo the change, or measure the screen again."
    ): (
        "Der Zoom, die Ausrichtung oder der Bildschirm hat sich geändert, sodass die Größen nicht mehr "
        "stimmen würden. Bitte machen Sie die Änderung rückgängig, oder messen Sie den Bildschirm erneut."
    ),
    "Continue": "Fortsetzen",
    "Measure the screen again": "Bildschirm erneut messen",
    "There is no connection. Your answers are kept, and will be sent when it returns.": (
        "Es besteht keine Verbindung. Ihre Antworten bleiben erhalten und werden gesendet, sobald die "
        "Verbindung wieder besteht."
    ),
    "Your answers are being sent. Please keep this page open.": (
        "Ihre Antworten werden gesendet. Bitte lassen Sie diese Seite geöffnet."
    ),
    "Thank you": "Vielen Dank",
    "Your answers have been stored. You may close this page.": (
        "Ihre Antworten wurden gespeichert. Sie können diese Seite schließen."
    ),
    "Your answers have been stored. This is your completion code:": (
        "Ihre Antworten wurden gespeichert. Dies ist Ihr Abschlusscode:"
    ),
    "Your answers have been stored. Please confirm your participation with this link.": (
        "Ihre Antworten wurden gespeichert. Bitte bestätigen Sie Ihre Teilnahme über diesen Link."
    ),
    "Confirm my participation": "Meine Teilnahme bestätigen",
    "Measure your screen": "Messen Sie Ihren Bildschirm",
    (
        "This study needs the size of your screen. Please take a bank card, or another card of that size. "
        "It serves only as a ruler, and nothing on it is read.\n\n"
        "The page will now fill the screen."
    ): (
        "Diese Studie benötigt die Größe Ihres Bildschirms. Bitte nehmen Sie eine Bankkarte oder eine "
        "andere Karte dieser Größe zur Hand. Sie dient nur als Lineal, und nichts darauf wird gelesen.\n\n"
        "Die Seite füllt nun den ganzen Bildschirm."
    ),
    "Hold the card against the screen, and enlarge the rectangle until both are equally wide.": (
        "Halten Sie die Karte an den Bildschirm, und vergrößern Sie das Rechteck, bis beide gleich breit "
        "sind."
    ),
    "Once more, to be sure: shrink the rectangle until it is as wide as the card.": (
        "Noch einmal, zur Sicherheit: Verkleinern Sie das Rechteck, bis es so breit ist wie die Karte."
    ),
    "Width of the rectangle": "Breite des Rechtecks",
    "The two sizes were not the same. Please match the card again, as exactly as you can.": (
        "Die beiden Größen waren nicht gleich. Bitte passen Sie das Rechteck noch einmal so genau wie "
        "möglich an die Karte an."
    ),
    "That size cannot be right. Please match the long side of the card (8.56 cm).": (
        "Diese Größe kann nicht stimmen. Bitte richten Sie sich nach der langen Seite der Karte (8,56 cm)."
    ),
    "The page must fill the screen, without a change of zoom. Please hold a phone or a tablet sideways.": (
        "Die Seite muss den ganzen Bildschirm füllen, ohne dass sich der Zoom ändert. Bitte halten Sie ein "
        "Smartphone oder Tablet quer."
    ),
    "Skip in this demo": "In dieser Demo überspringen",
    "Align the table": "Richten Sie den Tisch aus",
    (
        "Please sit at an empty table in a bright room, and put the controllers aside. In virtual reality, "
        "you will rest both hands on the table for a moment. You will then return to this page."
    ): (
        "Bitte setzen Sie sich in einem hellen Raum an einen leeren Tisch, und legen Sie die Controller "
        "beiseite. In der virtuellen Realität legen Sie beide Hände kurz auf den Tisch. Danach kehren Sie zu "
        "dieser Seite zurück."
    ),
    (
        "The table could not be aligned. Please turn on hand tracking in the headset's settings, allow this "
        "page to use it, and put the controllers aside."
    ): (
        "Der Tisch konnte nicht ausgerichtet werden. Bitte schalten Sie in den Einstellungen des Headsets "
        "das Handtracking ein, erlauben Sie dieser Seite, es zu nutzen, und legen Sie die Controller "
        "beiseite."
    ),
    "Enter virtual reality": "Virtuelle Realität starten",
    "The study is running in virtual reality.": "Die Studie läuft in der virtuellen Realität.",
    "You have left virtual reality. Your earlier answers are safe.": (
        "Sie haben die virtuelle Realität verlassen. Ihre bisherigen Antworten bleiben erhalten."
    ),
    (
        "Lay both hands flat on the real table, side by side and equally far from its edge, each in front of "
        "its shoulder or a little further out. Keep them still. You will not see them."
    ): (
        "Legen Sie beide Hände flach auf den echten Tisch, nebeneinander und gleich weit von der Kante "
        "entfernt, jede vor ihrer Schulter oder etwas weiter außen. Halten Sie sie still. Sie werden Ihre "
        "Hände nicht sehen."
    ),
    "The study is paused. Rest your hands on the table, uncovered and apart, and keep them still.": (
        "Die Studie ist angehalten. Legen Sie Ihre Hände unbedeckt und mit Abstand auf den Tisch, und halten "
        "Sie sie still."
    ),
    "pinch the thumb and index finger, or pull the trigger": (
        "Daumen und Zeigefinger zusammenführen oder den Trigger drücken"
    ),
    "pinch the thumb and middle finger, or press the grip button": (
        "Daumen und Mittelfinger zusammenführen oder die Grifftaste drücken"
    ),
    "This study needs a VR headset. Please open the link in the browser of one.": (
        "Für diese Studie brauchen Sie ein VR-Headset. Bitte öffnen Sie den Link in dessen Browser."
    ),
    "This study needs hand tracking, which this headset or its browser lacks.": (
        "Diese Studie benötigt Handtracking, das dieses Headset oder sein Browser nicht bietet."
    ),
    "This study needs JavaScript. Please enable it, and reload the page.": (
        "Diese Studie benötigt JavaScript. Bitte aktivieren Sie es, und laden Sie die Seite neu."
    ),
    "This study needs a secure address that begins with https. Please tell the researchers.": (
        "Diese Studie benötigt eine sichere Adresse, die mit https beginnt. Bitte informieren Sie das "
        "Forschungsteam."
    ),
    "This browser cannot run the study. Please use a recent version of Chrome, Edge, Firefox or Safari.": (
        "Dieser Browser kann die Studie nicht ausführen. Bitte verwenden Sie eine aktuelle Version von "
        "Chrome, Edge, Firefox oder Safari."
    ),
    "A privacy setting makes this browser's clock too coarse. Please use another browser.": (
        "Eine Datenschutzeinstellung macht die Uhr dieses Browsers zu ungenau. Bitte verwenden Sie einen "
        "anderen Browser."
    ),
    "This study needs a computer with a keyboard. Please open the link on one.": (
        "Für diese Studie brauchen Sie einen Computer mit Tastatur. Bitte öffnen Sie den Link dort."
    ),
    "This study needs a touch screen. Please open the link on a phone or a tablet.": (
        "Für diese Studie brauchen Sie einen Touchscreen. Bitte öffnen Sie den Link auf einem Smartphone "
        "oder Tablet."
    ),
    "We are sorry: this screen is too small for the study. Please use a larger one.": (
        "Leider ist dieser Bildschirm zu klein für die Studie. Bitte verwenden Sie einen größeren."
    ),
    "This study is already open in another tab or window. Please continue there.": (
        "Diese Studie ist bereits in einem anderen Tab oder Fenster geöffnet. Bitte machen Sie dort weiter."
    ),
    "We are sorry: this study has all the participants that it needs. Thank you for your interest.": (
        "Leider hat diese Studie bereits genügend Teilnehmende. Vielen Dank für Ihr Interesse."
    ),
    (
        "You have already begun or completed this study. To continue, open the link in the browser in which "
        "you began."
    ): (
        "Sie haben diese Studie bereits begonnen oder abgeschlossen. Um fortzufahren, öffnen Sie den Link in "
        "dem Browser, in dem Sie begonnen haben."
    ),
    "This link is incomplete. Please open the study from the site on which you signed up.": (
        "Dieser Link ist unvollständig. Bitte öffnen Sie die Studie über die Website, auf der Sie sich "
        "angemeldet haben."
    ),
    "We are sorry: your answers could not be stored. Please tell the researchers.": (
        "Leider konnten Ihre Antworten nicht gespeichert werden. Bitte informieren Sie das Forschungsteam."
    ),
    "Something went wrong": "Etwas ist schiefgelaufen",
    "Please reload the page to continue. If this happens again, send the researchers this message:": (
        "Bitte laden Sie die Seite neu, um fortzufahren. Falls das erneut passiert, senden Sie dem "
        "Forschungsteam diese Meldung:"
    ),
    "Reload": "Neu laden",
    "This part of the study is only for people who have completed the previous part.": (
        "Dieser Teil der Studie ist nur für Personen, die den vorherigen Teil abgeschlossen haben."
    ),
    "Someone began this study on this device, and has not finished it. Was that you?": (
        "Jemand hat diese Studie auf diesem Gerät begonnen und nicht beendet. Waren Sie das?"
    ),
    "Yes, continue my session": "Ja, meine Sitzung fortsetzen",
    "No, I am a new participant": "Nein, ich nehme neu teil",
    "Check your devices": "Prüfen Sie Ihre Geräte",
    "Please connect the vibrators, attach them as you were told, and turn up the volume.": (
        "Bitte schließen Sie die Vibrationsgeber an, befestigen Sie sie wie angewiesen, und erhöhen Sie die "
        "Lautstärke."
    ),
    (
        "Please hold your phone in your hand. Turn vibration on, and turn off silent mode, Do Not Disturb "
        "and the battery saver."
    ): (
        "Bitte nehmen Sie Ihr Smartphone in die Hand. Schalten Sie die Vibration ein, und schalten Sie den "
        "Lautlosmodus, „Bitte nicht stören“ und den Energiesparmodus aus."
    ),
    "Please put on wired headphones, and set a comfortable volume.": (
        "Bitte setzen Sie kabelgebundene Kopfhörer auf, und stellen Sie eine angenehme Lautstärke ein."
    ),
    (
        "You will answer by speaking. Please sit in a quiet room, and allow this page to use the microphone. "
        "Nothing from this check is kept."
    ): (
        "Sie antworten, indem Sie sprechen. Bitte setzen Sie sich in einen ruhigen Raum, und erlauben Sie "
        "dieser Seite, das Mikrofon zu nutzen. Von dieser Prüfung wird nichts gespeichert."
    ),
    "Please hold the left controller in your left hand.": (
        "Bitte halten Sie den linken Controller in der linken Hand."
    ),
    "Please hold the right controller in your right hand.": (
        "Bitte halten Sie den rechten Controller in der rechten Hand."
    ),
    "Please hold one controller in each hand.": "Bitte halten Sie in jeder Hand einen Controller.",
    "The sound is being checked.": "Der Ton wird geprüft.",
    "Count only the vibrations that you feel here: {site}": (
        "Zählen Sie nur die Vibrationen, die Sie hier spüren: {site}"
    ),
    "Count only the tones in your left ear.": "Zählen Sie nur die Töne in Ihrem linken Ohr.",
    "Count only the tones in your right ear.": "Zählen Sie nur die Töne in Ihrem rechten Ohr.",
    "Count only the vibrations of the left controller.": (
        "Zählen Sie nur die Vibrationen des linken Controllers."
    ),
    "Count only the vibrations of the right controller.": (
        "Zählen Sie nur die Vibrationen des rechten Controllers."
    ),
    "How many did you count?": "Wie viele haben Sie gezählt?",
    "That was not the number. Please check the vibration, and try once more.": (
        "Diese Zahl stimmt nicht. Bitte prüfen Sie die Vibration, und versuchen Sie es noch einmal."
    ),
    (
        "That was not the number. Please check the volume and that each earpiece is on the correct ear, and "
        "try once more."
    ): (
        "Diese Zahl stimmt nicht. Bitte prüfen Sie die Lautstärke und ob jeder Hörer am richtigen Ohr sitzt, "
        "und versuchen Sie es noch einmal."
    ),
    "Next, please stay silent for a few seconds. Then read some words aloud.": (
        "Bitte seien Sie als Nächstes einige Sekunden still. Lesen Sie dann einige Wörter laut vor."
    ),
    "Your voice was too faint. Please move closer to the microphone, and try again.": (
        "Ihre Stimme war zu leise. Bitte gehen Sie näher an das Mikrofon, und versuchen Sie es erneut."
    ),
    "Please stay silent.": "Bitte bleiben Sie still.",
    "Read aloud, in your normal voice: one, two, three, four, five.": (
        "Lesen Sie mit normaler Stimme laut vor: eins, zwei, drei, vier, fünf."
    ),
    "This study needs a phone that can vibrate. Please open it in Chrome on Android.": (
        "Für diese Studie brauchen Sie ein Smartphone, das vibrieren kann. Bitte öffnen Sie sie in Chrome "
        "unter Android."
    ),
    "This study needs a microphone. Please allow the use of one, and reload the page.": (
        "Diese Studie benötigt ein Mikrofon. Bitte erlauben Sie den Zugriff darauf, und laden Sie die Seite "
        "neu."
    ),
    (
        "This study needs a sound device with more channels. Please connect it, select it as the output and "
        "reload the page."
    ): (
        "Diese Studie benötigt ein Audiogerät mit mehr Kanälen. Bitte schließen Sie es an, wählen Sie es als "
        "Ausgabegerät, und laden Sie die Seite neu."
    ),
    "This browser cannot time sounds exactly enough. Please use Chrome or Edge.": (
        "Dieser Browser kann Töne zeitlich nicht genau genug steuern. Bitte verwenden Sie Chrome oder Edge."
    ),
    (
        "The sound on this device is delayed too much. Please disconnect any wireless sound device, and "
        "reload the page."
    ): (
        "Der Ton ist auf diesem Gerät zu stark verzögert. Bitte trennen Sie alle kabellosen Audiogeräte, und "
        "laden Sie die Seite neu."
    ),
    "We are sorry: this device does not deliver the vibrations that the study needs.": (
        "Leider erzeugt dieses Gerät nicht die Vibrationen, die die Studie benötigt."
    ),
    "We are sorry: this device does not deliver a separate sound to each ear.": (
        "Leider gibt dieses Gerät den Ton nicht für jedes Ohr getrennt aus."
    ),
    "We are sorry: this microphone cannot tell your voice from the background noise.": (
        "Leider kann dieses Mikrofon Ihre Stimme nicht von den Hintergrundgeräuschen unterscheiden."
    ),
    "A device was plugged in or unplugged during the check. Please reload the page.": (
        "Während der Prüfung wurde ein Gerät angeschlossen oder entfernt. Bitte laden Sie die Seite neu."
    ),
    (
        "Rest it on the mouse, or on the touchpad if you have no mouse. This is its starting position. "
        "Cover it with a cloth, so that you cannot see it. Use your other hand for the keys."
    ): (
        "Legen Sie sie auf die Maus oder, wenn Sie keine haben, auf das Touchpad. Das ist ihre "
        "Startposition. Decken Sie sie mit einem Tuch ab, sodass Sie sie nicht sehen. Bedienen Sie die "
        "Tasten mit der anderen Hand."
    ),
    "Tap the screen to go on.": "Tippen Sie auf den Bildschirm, um fortzufahren.",
    "Tap your answer.": "Tippen Sie auf Ihre Antwort.",
    "Enter the number, and tap ✓.": "Geben Sie die Zahl ein, und tippen Sie auf ✓.",
    "If you prefer not to say, only tap ✓.": "Wenn Sie keine Angabe machen möchten, tippen Sie nur auf ✓.",
    "Tap where the line should be.": "Tippen Sie dorthin, wo die Linie sein soll.",
    "Keep your hand still. Move the line with the buttons, and tap ✓.": (
        "Halten Sie die Hand ruhig. Bewegen Sie die Linie mit den Schaltflächen, und tippen Sie auf ✓."
    ),
    "Tap on the line.": "Tippen Sie auf die Linie.",
    "Answer with the buttons at the lower edge of the screen:": (
        "Antworten Sie mit den Schaltflächen am unteren Bildschirmrand:"
    ),
    "The hand follows your finger. Move down to start, up to reach, and sideways to turn it.": (
        "Die Hand folgt Ihrem Finger. Bewegen Sie ihn nach unten, um zu beginnen, nach oben, um zu greifen, "
        "und zur Seite, um die Hand zu drehen."
    ),
    "The hand follows your finger. Use your other hand for the buttons.": (
        "Die Hand folgt Ihrem Finger. Bedienen Sie die Schaltflächen mit der anderen Hand."
    ),
    "Tap your answers.": "Tippen Sie auf Ihre Antworten.",
    "Pinch or pull the trigger to go on.": (
        "Führen Sie Daumen und Zeigefinger zusammen oder drücken Sie den Trigger, um fortzufahren."
    ),
    "Point at your answer, and pinch or pull the trigger.": (
        "Zeigen Sie auf Ihre Antwort, und führen Sie die Finger zusammen oder drücken Sie den Trigger."
    ),
    "Select the digits, and then ✓.": "Wählen Sie die Ziffern und dann ✓.",
    "If you prefer not to say, only select ✓.": "Wenn Sie keine Angabe machen möchten, wählen Sie nur ✓.",
    "Move your free hand sideways to move the line. Then pinch or pull the trigger.": (
        "Bewegen Sie die freie Hand zur Seite, um die Linie zu verschieben. Führen Sie dann die Finger "
        "zusammen oder drücken Sie den Trigger."
    ),
    "Point at the line, and pinch or pull the trigger.": (
        "Zeigen Sie auf die Linie, und führen Sie die Finger zusammen oder drücken Sie den Trigger."
    ),
    "Answer with your free hand:": "Antworten Sie mit der freien Hand:",
    "Point at your answers, and pinch or pull the trigger.": (
        "Zeigen Sie auf Ihre Antworten, und führen Sie die Finger zusammen oder drücken Sie den Trigger."
    ),
}
