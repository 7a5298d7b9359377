"""The web page's texts in Spanish. They are machine-translated, and no native speaker has reviewed them."""

PAGE_TEXTS = {
    "Information about this study": "Información sobre este estudio",
    "Read the information again": "Volver a leer la información",
    "The study is loading. This may take a minute.": "El estudio se está cargando. Puede tardar un minuto.",
    "Welcome back. After a short check of your device, you will continue where you stopped.": (
        "Le damos de nuevo la bienvenida. Tras una breve comprobación de su dispositivo, continuará donde lo "
        "dejó."
    ),
    "Everything is ready. Please turn off notifications, and stay on this page until the study ends.": (
        "Todo está listo. Desactive las notificaciones y permanezca en esta página hasta que termine el "
        "estudio."
    ),
    "Start": "Empezar",
    "Your answer": "Su respuesta",
    "The study is paused": "El estudio está en pausa",
    "The study runs only while it fills the screen. Your earlier answers are safe.": (
        "El estudio solo funciona a pantalla completa. Sus respuestas anteriores se conservan."
    ),
    (
        "The zoom, the orientation or the screen has changed, so things would have the wrong size. Please "
        "undo the change, or measure the screen again."
    ): (
        "El zoom, la orientación o la pantalla han cambiado, por lo que los tamaños ya no serían correctos. "
        "Deshaga el cambio o vuelva a medir la pantalla."
    ),
    "Continue": "Continuar",
    "Measure the screen again": "Volver a medir la pantalla",
    "There is no connection. Your answers are kept, and will be sent when it returns.": (
        "No hay conexión. Sus respuestas se conservan y se enviarán cuando se restablezca."
    ),
    "Your answers are being sent. Please keep this page open.": (
        "Sus respuestas se están enviando. Mantenga esta página abierta."
    ),
    "Thank you": "Muchas gracias",
    "Your answers have been stored. You may close this page.": (
        "Sus respuestas se han guardado. Puede cerrar esta página."
    ),
    "Your answers have been stored. This is your completion code:": (
        "Sus respuestas se han guardado. Este es su código de finalización:"
    ),
    "Your answers have been stored. Please confirm your participation with this link.": (
        "Sus respuestas se han guardado. Confirme su participación con este enlace."
    ),
    "Confirm my participation": "Confirmar mi participación",
    "Measure your screen": "Mida su pantalla",
    (
        "This study needs the size of your screen. Please take a bank card, or another card of that size. "
        "It serves only as a ruler, and nothing on it is read.\n\n"
        "The page will now fill the screen."
    ): (
        "Este estudio necesita el tamaño de su pantalla. Tome una tarjeta bancaria u otra tarjeta del mismo "
        "tamaño. Solo sirve de regla, y no se lee nada de ella.\n\n"
        "La página ocupará ahora toda la pantalla."
    ),
    "Hold the card against the screen, and enlarge the rectangle until both are equally wide.": (
        "Apoye la tarjeta en la pantalla y agrande el rectángulo hasta que ambos tengan el mismo ancho."
    ),
    "Once more, to be sure: shrink the rectangle until it is as wide as the card.": (
        "Una vez más, para confirmar: reduzca el rectángulo hasta que sea tan ancho como la tarjeta."
    ),
    "Width of the rectangle": "Ancho del rectángulo",
    "The two sizes were not the same. Please match the card again, as exactly as you can.": (
        "Los dos tamaños no coinciden. Vuelva a ajustar el rectángulo a la tarjeta con la mayor precisión "
        "posible."
    ),
    "That size cannot be right. Please match the long side of the card (8.56 cm).": (
        "Ese tamaño no puede ser correcto. Guíese por el lado largo de la tarjeta (8,56 cm)."
    ),
    "The page must fill the screen, without a change of zoom. Please hold a phone or a tablet sideways.": (
        "La página debe ocupar toda la pantalla, sin cambios de zoom. Si usa un teléfono o una tableta, "
        "sujételo en horizontal."
    ),
    "Skip in this demo": "Omitir en esta demostración",
    "Align the table": "Alinee la mesa",
    (
        "Please sit at an empty table in a bright room, and put the controllers aside. In virtual reality, "
        "you will rest both hands on the table for a moment. You will then return to this page."
    ): (
        "Siéntese ante una mesa despejada, en una habitación bien iluminada, y deje los mandos a un lado. En "
        "la realidad virtual, apoyará un momento ambas manos sobre la mesa. Después volverá a esta página."
    ),
    (
        "The table could not be aligned. Please turn on hand tracking in the headset's settings, allow this "
        "page to use it, and put the controllers aside."
    ): (
        "No se ha podido alinear la mesa. Active el seguimiento de manos en los ajustes del visor, permita "
        "que esta página lo use y deje los mandos a un lado."
    ),
    "Enter virtual reality": "Entrar en la realidad virtual",
    "The study is running in virtual reality.": "El estudio está en marcha en la realidad virtual.",
    "You have left virtual reality. Your earlier answers are safe.": (
        "Ha salido de la realidad virtual. Sus respuestas anteriores se conservan."
    ),
    (
        "Lay both hands flat on the real table, side by side and equally far from its edge, each in front of "
        "its shoulder or a little further out. Keep them still. You will not see them."
    ): (
        "Apoye ambas manos planas sobre la mesa real, una al lado de la otra y a la misma distancia del "
        "borde, cada una delante de su hombro o un poco más hacia fuera. Manténgalas quietas. No las verá."
    ),
    "The study is paused. Rest your hands on the table, uncovered and apart, and keep them still.": (
        "El estudio está en pausa. Apoye las manos sobre la mesa, descubiertas y separadas, y manténgalas "
        "quietas."
    ),
    "pinch the thumb and index finger, or pull the trigger": (
        "juntar el pulgar y el índice, o apretar el gatillo"
    ),
    "pinch the thumb and middle finger, or press the grip button": (
        "juntar el pulgar y el dedo medio, o pulsar el botón de agarre"
    ),
    "This study needs a VR headset. Please open the link in the browser of one.": (
        "Este estudio requiere un visor de realidad virtual. Abra el enlace en el navegador del visor."
    ),
    "This study needs hand tracking, which this headset or its browser lacks.": (
        "Este estudio requiere seguimiento de manos, y este visor o su navegador no lo ofrece."
    ),
    "This study needs JavaScript. Please enable it, and reload the page.": (
        "Este estudio requiere JavaScript. Actívelo y vuelva a cargar la página."
    ),
    "This study needs a secure address that begins with https. Please tell the researchers.": (
        "Este estudio requiere una dirección segura que empiece por https. Avise al equipo de investigación."
    ),
    "This browser cannot run the study. Please use a recent version of Chrome, Edge, Firefox or Safari.": (
        "Este navegador no puede ejecutar el estudio. Use una versión reciente de Chrome, Edge, Firefox o "
        "Safari."
    ),
    "A privacy setting makes this browser's clock too coarse. Please use another browser.": (
        "Un ajuste de privacidad hace que el reloj de este navegador sea demasiado impreciso. Use otro "
        "navegador."
    ),
    "This study needs a computer with a keyboard. Please open the link on one.": (
        "Este estudio requiere un ordenador con teclado. Abra el enlace en uno."
    ),
    "This study needs a touch screen. Please open the link on a phone or a tablet.": (
        "Este estudio requiere una pantalla táctil. Abra el enlace en un teléfono o una tableta."
    ),
    "We are sorry: this screen is too small for the study. Please use a larger one.": (
        "Lo sentimos: esta pantalla es demasiado pequeña para el estudio. Use una más grande."
    ),
    "This study is already open in another tab or window. Please continue there.": (
        "Este estudio ya está abierto en otra pestaña o ventana. Continúe allí."
    ),
    "We are sorry: this study has all the participants that it needs. Thank you for your interest.": (
        "Lo sentimos: este estudio ya tiene suficientes participantes. Gracias por su interés."
    ),
    (
        "You have already begun or completed this study. To continue, open the link in the browser in which "
        "you began."
    ): (
        "Ya ha empezado o completado este estudio. Para continuar, abra el enlace en el navegador en el que "
        "lo empezó."
    ),
    "This link is incomplete. Please open the study from the site on which you signed up.": (
        "Este enlace está incompleto. Abra el estudio desde el sitio en el que se inscribió."
    ),
    "We are sorry: your answers could not be stored. Please tell the researchers.": (
        "Lo sentimos: no se han podido guardar sus respuestas. Avise al equipo de investigación."
    ),
    "Something went wrong": "Algo ha salido mal",
    "Please reload the page to continue. If this happens again, send the researchers this message:": (
        "Vuelva a cargar la página para continuar. Si ocurre de nuevo, envíe este mensaje al equipo de "
        "investigación:"
    ),
    "Reload": "Volver a cargar",
    "This part of the study is only for people who have completed the previous part.": (
        "Esta parte del estudio es solo para quienes hayan completado la parte anterior."
    ),
    "Someone began this study on this device, and has not finished it. Was that you?": (
        "Alguien empezó este estudio en este dispositivo y no lo ha terminado. ¿Fue usted?"
    ),
    "Yes, continue my session": "Sí, continuar mi sesión",
    "No, I am a new participant": "No, participo por primera vez",
    "Check your devices": "Compruebe sus dispositivos",
    "Please connect the vibrators, attach them as you were told, and turn up the volume.": (
        "Conecte los dispositivos de vibración, colóquelos como se le indicó y suba el volumen."
    ),
    (
        "Please hold your phone in your hand. Turn vibration on, and turn off silent mode, Do Not Disturb "
        "and the battery saver."
    ): (
        "Sostenga el teléfono en la mano. Active la vibración y desactive el modo silencio, el modo No "
        "molestar y el ahorro de batería."
    ),
    "Please put on wired headphones, and set a comfortable volume.": (
        "Póngase unos auriculares con cable y ajuste un volumen cómodo."
    ),
    (
        "You will answer by speaking. Please sit in a quiet room, and allow this page to use the microphone. "
        "Nothing from this check is kept."
    ): (
        "Responderá en voz alta. Siéntese en una habitación silenciosa y permita que esta página use el "
        "micrófono. No se guarda nada de esta comprobación."
    ),
    "Please hold the left controller in your left hand.": (
        "Sostenga el mando izquierdo con la mano izquierda."
    ),
    "Please hold the right controller in your right hand.": "Sostenga el mando derecho con la mano derecha.",
    "Please hold one controller in each hand.": "Sostenga un mando en cada mano.",
    "The sound is being checked.": "Se está comprobando el sonido.",
    "Count only the vibrations that you feel here: {site}": (
        "Cuente solo las vibraciones que sienta aquí: {site}"
    ),
    "Count only the tones in your left ear.": "Cuente solo los tonos del oído izquierdo.",
    "Count only the tones in your right ear.": "Cuente solo los tonos del oído derecho.",
    "Count only the vibrations of the left controller.": "Cuente solo las vibraciones del mando izquierdo.",
    "Count only the vibrations of the right controller.": "Cuente solo las vibraciones del mando derecho.",
    "How many did you count?": "¿Cuántos ha contado?",
    "That was not the number. Please check the vibration, and try once more.": (
        "Ese no era el número. Compruebe la vibración e inténtelo una vez más."
    ),
    (
        "That was not the number. Please check the volume and that each earpiece is on the correct ear, and "
        "try once more."
    ): (
        "Ese no era el número. Compruebe el volumen y que cada auricular esté en el oído correcto, e "
        "inténtelo una vez más."
    ),
    "Next, please stay silent for a few seconds. Then read some words aloud.": (
        "A continuación, guarde silencio unos segundos. Después, lea unas palabras en voz alta."
    ),
    "Your voice was too faint. Please move closer to the microphone, and try again.": (
        "Su voz era demasiado débil. Acérquese al micrófono e inténtelo de nuevo."
    ),
    "Please stay silent.": "Guarde silencio, por favor.",
    "Read aloud, in your normal voice: one, two, three, four, five.": (
        "Lea en voz alta, con su voz normal: uno, dos, tres, cuatro, cinco."
    ),
    "This study needs a phone that can vibrate. Please open it in Chrome on Android.": (
        "Este estudio requiere un teléfono que pueda vibrar. Ábralo en Chrome en Android."
    ),
    "This study needs a microphone. Please allow the use of one, and reload the page.": (
        "Este estudio requiere un micrófono. Permita su uso y vuelva a cargar la página."
    ),
    (
        "This study needs a sound device with more channels. Please connect it, select it as the output and "
        "reload the page."
    ): (
        "Este estudio requiere un dispositivo de sonido con más canales. Conéctelo, selecciónelo como salida "
        "y vuelva a cargar la página."
    ),
    "This browser cannot time sounds exactly enough. Please use Chrome or Edge.": (
        "Este navegador no puede sincronizar los sonidos con suficiente precisión. Use Chrome o Edge."
    ),
    (
        "The sound on this device is delayed too much. Please disconnect any wireless sound device, and "
        "reload the page."
    ): (
        "El sonido de este dispositivo tiene demasiado retraso. Desconecte cualquier dispositivo de sonido "
        "inalámbrico y vuelva a cargar la página."
    ),
    "We are sorry: this device does not deliver the vibrations that the study needs.": (
        "Lo sentimos: este dispositivo no produce las vibraciones que requiere el estudio."
    ),
    "We are sorry: this device does not deliver a separate sound to each ear.": (
        "Lo sentimos: este dispositivo no envía un sonido distinto a cada oído."
    ),
    "We are sorry: this microphone cannot tell your voice from the background noise.": (
        "Lo sentimos: este micrófono no distingue su voz del ruido de fondo."
    ),
    "A device was plugged in or unplugged during the check. Please reload the page.": (
        "Se ha conectado o desconectado un dispositivo durante la comprobación. Vuelva a cargar la página."
    ),
    (
        "Rest it on the mouse, or on the touchpad if you have no mouse. This is its starting position. "
        "Cover it with a cloth, so that you cannot see it. Use your other hand for the keys."
    ): (
        "Apóyela en el ratón o, si no tiene, en el panel táctil. Esa es su posición inicial. Cúbrala con un "
        "paño para no verla. Use la otra mano para las teclas."
    ),
    "Tap the screen to go on.": "Toque la pantalla para continuar.",
    "Tap your answer.": "Toque su respuesta.",
    "Enter the number, and tap ✓.": "Introduzca el número y toque ✓.",
    "If you prefer not to say, only tap ✓.": "Si prefiere no decirlo, toque solo ✓.",
    "Tap where the line should be.": "Toque donde debe estar la línea.",
    "Keep your hand still. Move the line with the buttons, and tap ✓.": (
        "Mantenga la mano quieta. Mueva la línea con los botones y toque ✓."
    ),
    "Tap on the line.": "Toque la línea.",
    "Answer with the buttons at the lower edge of the screen:": (
        "Responda con los botones del borde inferior de la pantalla:"
    ),
    "The hand follows your finger. Move down to start, up to reach, and sideways to turn it.": (
        "La mano sigue su dedo. Muévalo hacia abajo para empezar, hacia arriba para alcanzar y hacia un "
        "lado para girarla."
    ),
    "The hand follows your finger. Use your other hand for the buttons.": (
        "La mano sigue su dedo. Use la otra mano para los botones."
    ),
    "Tap your answers.": "Toque sus respuestas.",
    "Pinch or pull the trigger to go on.": "Junte los dedos o apriete el gatillo para continuar.",
    "Point at your answer, and pinch or pull the trigger.": (
        "Señale su respuesta, y junte los dedos o apriete el gatillo."
    ),
    "Select the digits, and then ✓.": "Seleccione las cifras y después ✓.",
    "If you prefer not to say, only select ✓.": "Si prefiere no decirlo, seleccione solo ✓.",
    "Move your free hand sideways to move the line. Then pinch or pull the trigger.": (
        "Mueva la mano libre hacia un lado para mover la línea. Después junte los dedos o apriete el gatillo."
    ),
    "Point at the line, and pinch or pull the trigger.": (
        "Señale la línea, y junte los dedos o apriete el gatillo."
    ),
    "Answer with your free hand:": "Responda con la mano libre:",
    "Point at your answers, and pinch or pull the trigger.": (
        "Señale sus respuestas, y junte los dedos o apriete el gatillo."
    ),
}
