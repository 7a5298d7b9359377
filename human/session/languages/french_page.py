"""The web page's texts in French. They are machine-translated, and no native speaker has reviewed them."""

PAGE_TEXTS = {
    "Information about this study": "Informations sur cette étude",
    "Read the information again": "Relire les informations",
    "The study is loading. This may take a minute.": (
        "L’étude est en cours de chargement. Cela peut prendre une minute."
    ),
    "Welcome back. After a short check of your device, you will continue where you stopped.": (
        "Bon retour. Après une brève vérification de votre appareil, vous reprendrez là où vous en étiez."
    ),
    "Everything is ready. Please turn off notifications, and stay on this page until the study ends.": (
        "Tout est prêt. Veuillez désactiver les notifications et rester sur cette page jusqu’à la fin de "
        "l’étude."
    ),
    "Start": "Commencer",
    "Your answer": "Votre réponse",
    "The study is paused": "L’étude est en pause",
    "The study runs only while it fills the screen. Your earlier answers are safe.": (
        "L’étude ne fonctionne qu’en plein écran. Vos réponses précédentes sont conservées."
    ),
    (
        "The zoom, the orientation or the screen has changed, so things would have the wrong size. Please "
        "undo the change, or measure the screen again."
    ): (
        "Le zoom, l’orientation ou l’écran a changé, et les tailles ne seraient donc plus correctes. "
        "Veuillez annuler ce changement ou mesurer de nouveau l’écran."
    ),
    "Continue": "Reprendre",
    "Measure the screen again": "Mesurer de nouveau l’écran",
    "There is no connection. Your answers are kept, and will be sent when it returns.": (
        "Il n’y a pas de connexion. Vos réponses sont conservées et seront envoyées dès son rétablissement."
    ),
    "Your answers are being sent. Please keep this page open.": (
        "Vos réponses sont en cours d’envoi. Veuillez laisser cette page ouverte."
    ),
    "Thank you": "Merci",
    "Your answers have been stored. You may close this page.": (
        "Vos réponses ont été enregistrées. Vous pouvez fermer cette page."
    ),
    "Your answers have been stored. This is your completion code:": (
        "Vos réponses ont été enregistrées. Voici votre code de fin d’étude :"
    ),
    "Your answers have been stored. Please confirm your participation with this link.": (
        "Vos réponses ont été enregistrées. Veuillez confirmer votre participation avec ce lien."
    ),
    "Confirm my participation": "Confirmer ma participation",
    "Measure your screen": "Mesurez votre écran",
    (
        "This study needs the size of your screen. Please take a bank card, or another card of that size. "
        "It serves only as a ruler, and nothing on it is read.\n\n"
        "The page will now fill the screen."
    ): (
        "Cette étude a besoin de la taille de votre écran. Veuillez prendre une carte bancaire ou une autre "
        "carte de ce format. Elle sert uniquement de règle, et rien n’y est lu.\n\n"
        "La page va maintenant passer en plein écran."
    ),
    "Hold the card against the screen, and enlarge the rectangle until both are equally wide.": (
        "Tenez la carte contre l’écran et agrandissez le rectangle jusqu’à ce qu’ils aient la même largeur."
    ),
    "Once more, to be sure: shrink the rectangle until it is as wide as the card.": (
        "Encore une fois, pour vérifier : réduisez le rectangle jusqu’à ce qu’il ait la largeur de la carte."
    ),
    "Width of the rectangle": "Largeur du rectangle",
    "The two sizes were not the same. Please match the card again, as exactly as you can.": (
        "Les deux tailles étaient différentes. Veuillez ajuster de nouveau le rectangle à la carte, aussi "
        "précisément que possible."
    ),
    "That size cannot be right. Please match the long side of the card (8.56 cm).": (
        "Cette taille ne peut pas être correcte. Veuillez utiliser le grand côté de la carte (8,56 cm)."
    ),
    "The page must fill the screen, without a change of zoom. Please hold a phone or a tablet sideways.": (
        "La page doit occuper tout l’écran, sans changement de zoom. Sur un téléphone ou une tablette, tenez "
        "l’appareil à l’horizontale."
    ),
    "Skip in this demo": "Ignorer dans cette démo",
    "Align the table": "Alignez la table",
    (
        "Please sit at an empty table in a bright room, and put the controllers aside. In virtual reality, "
        "you will rest both hands on the table for a moment. You will then return to this page."
    ): (
        "Veuillez vous asseoir à une table dégagée, dans une pièce bien éclairée, et poser les manettes de "
        "côté. En réalité virtuelle, vous poserez un instant les deux mains sur la table. Vous reviendrez "
        "ensuite à cette page."
    ),
    (
        "The table could not be aligned. Please turn on hand tracking in the headset's settings, allow this "
        "page to use it, and put the controllers aside."
    ): (
        "La table n’a pas pu être alignée. Veuillez activer le suivi des mains dans les réglages du casque, "
        "autoriser cette page à l’utiliser et poser les manettes de côté."
    ),
    "Enter virtual reality": "Entrer en réalité virtuelle",
    "The study is running in virtual reality.": "L’étude se déroule en réalité virtuelle.",
    "You have left virtual reality. Your earlier answers are safe.": (
        "Vous avez quitté la réalité virtuelle. Vos réponses précédentes sont conservées."
    ),
    (
        "Lay both hands flat on the real table, side by side and equally far from its edge, each in front of "
        "its shoulder or a little further out. Keep them still. You will not see them."
    ): (
        "Posez les deux mains à plat sur la vraie table, côte à côte et à la même distance du bord, chacune "
        "devant son épaule ou un peu plus à l’extérieur. Gardez-les immobiles. Vous ne les verrez pas."
    ),
    "The study is paused. Rest your hands on the table, uncovered and apart, and keep them still.": (
        "L’étude est en pause. Posez les mains sur la table, découvertes et écartées l’une de l’autre, et "
        "gardez-les immobiles."
    ),
    "pinch the thumb and index finger, or pull the trigger": (
        "pincer le pouce et l’index, ou appuyer sur la gâchette"
    ),
    "pinch the thumb and middle finger, or press the grip button": (
        "pincer le pouce et le majeur, ou appuyer sur le bouton de la poignée"
    ),
    "This study needs a VR headset. Please open the link in the browser of one.": (
        "Cette étude nécessite un casque de réalité virtuelle. Veuillez ouvrir le lien dans le navigateur du "
        "casque."
    ),
    "This study needs hand tracking, which this headset or its browser lacks.": (
        "Cette étude nécessite le suivi des mains, que ce casque ou son navigateur ne propose pas."
    ),
    "This study needs JavaScript. Please enable it, and reload the page.": (
        "Cette étude nécessite JavaScript. Veuillez l’activer et recharger la page."
    ),
    "This study needs a secure address that begins with https. Please tell the researchers.": (
        "Cette étude nécessite une adresse sécurisée commençant par https. Veuillez prévenir l’équipe de "
        "recherche."
    ),
    "This browser cannot run the study. Please use a recent version of Chrome, Edge, Firefox or Safari.": (
        "Ce navigateur ne peut pas exécuter l’étude. Veuillez utiliser une version récente de Chrome, Edge, "
        "Firefox ou Safari."
    ),
    "A privacy setting makes this browser's clock too coarse. Please use another browser.": (
        "Un réglage de confidentialité rend l’horloge de ce navigateur trop imprécise. Veuillez utiliser un "
        "autre navigateur."
    ),
    "This study needs a computer with a keyboard. Please open the link on one.": (
        "Cette étude nécessite un ordinateur avec un clavier. Veuillez ouvrir le lien sur un ordinateur."
    ),
    "This study needs a touch screen. Please open the link on a phone or a tablet.": (
        "Cette étude nécessite un écran tactile. Veuillez ouvrir le lien sur un téléphone ou une tablette."
    ),
    "We are sorry: this screen is too small for the study. Please use a larger one.": (
        "Nous sommes désolés : cet écran est trop petit pour l’étude. Veuillez en utiliser un plus grand."
    ),
    "This study is already open in another tab or window. Please continue there.": (
        "Cette étude est déjà ouverte dans un autre onglet ou une autre fenêtre. Veuillez y poursuivre."
    ),
    "We are sorry: this study has all the participants that it needs. Thank you for your interest.": (
        "Nous sommes désolés : cette étude a déjà assez de participants. Merci de votre intérêt."
    ),
    (
        "You have already begun or completed this study. To continue, open the link in the browser in which "
        "you began."
    ): (
        "Vous avez déjà commencé ou terminé cette étude. Pour continuer, ouvrez le lien dans le navigateur "
        "où vous l’avez commencée."
    ),
    "This link is incomplete. Please open the study from the site on which you signed up.": (
        "Ce lien est incomplet. Veuillez ouvrir l’étude depuis le site de votre inscription."
    ),
    "We are sorry: your answers could not be stored. Please tell the researchers.": (
        "Nous sommes désolés : vos réponses n’ont pas pu être enregistrées. Veuillez prévenir l’équipe de "
        "recherche."
    ),
    "Something went wrong": "Une erreur s’est produite",
    "Please reload the page to continue. If this happens again, send the researchers this message:": (
        "Veuillez recharger la page pour continuer. Si cela se reproduit, envoyez ce message à l’équipe de "
        "recherche :"
    ),
    "Reload": "Recharger",
    "This part of the study is only for people who have completed the previous part.": (
        "Cette partie de l’étude est réservée aux personnes qui ont terminé la partie précédente."
    ),
    "Someone began this study on this device, and has not finished it. Was that you?": (
        "Quelqu’un a commencé cette étude sur cet appareil sans la terminer. Était-ce vous ?"
    ),
    "Yes, continue my session": "Oui, reprendre ma session",
    "No, I am a new participant": "Non, je participe pour la première fois",
    "Check your devices": "Vérifiez vos appareils",
    "Please connect the vibrators, attach them as you were told, and turn up the volume.": (
        "Veuillez brancher les vibreurs, les fixer comme on vous l’a indiqué et augmenter le volume."
    ),
    (
        "Please hold your phone in your hand. Turn vibration on, and turn off silent mode, Do Not Disturb "
        "and the battery saver."
    ): (
        "Veuillez tenir votre téléphone dans la main. Activez le vibreur, et désactivez le mode silencieux, "
        "le mode Ne pas déranger et l’économiseur de batterie."
    ),
    "Please put on wired headphones, and set a comfortable volume.": (
        "Veuillez mettre des écouteurs filaires et régler un volume confortable."
    ),
    (
        "You will answer by speaking. Please sit in a quiet room, and allow this page to use the microphone. "
        "Nothing from this check is kept."
    ): (
        "Vous répondrez à voix haute. Veuillez vous installer dans une pièce calme et autoriser cette page à "
        "utiliser le microphone. Rien n’est conservé de cette vérification."
    ),
    "Please hold the left controller in your left hand.": (
        "Veuillez tenir la manette gauche dans la main gauche."
    ),
    "Please hold the right controller in your right hand.": (
        "Veuillez tenir la manette droite dans la main droite."
    ),
    "Please hold one controller in each hand.": "Veuillez tenir une manette dans chaque main.",
    "The sound is being checked.": "Le son est en cours de vérification.",
    "Count only the vibrations that you feel here: {site}": (
        "Comptez uniquement les vibrations que vous sentez ici : {site}"
    ),
    "Count only the tones in your left ear.": "Comptez uniquement les sons dans votre oreille gauche.",
    "Count only the tones in your right ear.": "Comptez uniquement les sons dans votre oreille droite.",
    "Count only the vibrations of the left controller.": (
        "Comptez uniquement les vibrations de la manette gauche."
    ),
    "Count only the vibrations of the right controller.": (
        "Comptez uniquement les vibrations de la manette droite."
    ),
    "How many did you count?": "Combien en avez-vous compté ?",
    "That was not the number. Please check the vibration, and try once more.": (
        "Ce n’était pas le bon nombre. Veuillez vérifier la vibration et réessayer."
    ),
    (
        "That was not the number. Please check the volume and that each earpiece is on the correct ear, and "
        "try once more."
    ): (
        "Ce n’était pas le bon nombre. Veuillez vérifier le volume et que chaque écouteur est sur la bonne "
        "oreille, puis réessayer."
    ),
    "Next, please stay silent for a few seconds. Then read some words aloud.": (
        "Veuillez maintenant garder le silence quelques secondes. Vous lirez ensuite quelques mots à voix "
        "haute."
    ),
    "Your voice was too faint. Please move closer to the microphone, and try again.": (
        "Votre voix était trop faible. Veuillez vous rapprocher du microphone et réessayer."
    ),
    "Please stay silent.": "Veuillez garder le silence.",
    "Read aloud, in your normal voice: one, two, three, four, five.": (
        "Lisez à voix haute, de votre voix normale : un, deux, trois, quatre, cinq."
    ),
    "This study needs a phone that can vibrate. Please open it in Chrome on Android.": (
        "Cette étude nécessite un téléphone capable de vibrer. Veuillez l’ouvrir dans Chrome sur Android."
    ),
    "This study needs a microphone. Please allow the use of one, and reload the page.": (
        "Cette étude nécessite un microphone. Veuillez autoriser son utilisation et recharger la page."
    ),
    (
        "This study needs a sound device with more channels. Please connect it, select it as the output and "
        "reload the page."
    ): (
        "Cette étude nécessite un périphérique audio doté de plus de canaux. Veuillez le brancher, le "
        "choisir comme sortie et recharger la page."
    ),
    "This browser cannot time sounds exactly enough. Please use Chrome or Edge.": (
        "Ce navigateur ne peut pas synchroniser les sons avec assez de précision. Veuillez utiliser Chrome "
        "ou Edge."
    ),
    (
        "The sound on this device is delayed too much. Please disconnect any wireless sound device, and "
        "reload the page."
    ): (
        "Le son a trop de retard sur cet appareil. Veuillez déconnecter tout périphérique audio sans fil et "
        "recharger la page."
    ),
    "We are sorry: this device does not deliver the vibrations that the study needs.": (
        "Nous sommes désolés : cet appareil ne produit pas les vibrations nécessaires à l’étude."
    ),
    "We are sorry: this device does not deliver a separate sound to each ear.": (
        "Nous sommes désolés : cet appareil n’envoie pas un son distinct à chaque oreille."
    ),
    "We are sorry: this microphone cannot tell your voice from the background noise.": (
        "Nous sommes désolés : ce microphone ne distingue pas votre voix du bruit de fond."
    ),
    "A device was plugged in or unplugged during the check. Please reload the page.": (
        "Un appareil a été branché ou débranché pendant la vérification. Veuillez recharger la page."
    ),
    (
        "Rest it on the mouse, or on the touchpad if you have no mouse. This is its starting position. "
        "Cover it with a cloth, so that you cannot see it. Use your other hand for the keys."
    ): (
        "Posez-la sur la souris ou, à défaut, sur le pavé tactile. C’est sa position de départ. Couvrez-la "
        "d’un tissu pour ne pas la voir. Utilisez l’autre main pour les touches."
    ),
    "Tap the screen to go on.": "Touchez l’écran pour continuer.",
    "Tap your answer.": "Touchez votre réponse.",
    "Enter the number, and tap ✓.": "Saisissez le nombre, puis touchez ✓.",
    "If you prefer not to say, only tap ✓.": "Si vous préférez ne pas répondre, touchez seulement ✓.",
    "Tap where the line should be.": "Touchez l’endroit où doit se trouver la ligne.",
    "Keep your hand still. Move the line with the buttons, and tap ✓.": (
        "Gardez la main immobile. Déplacez la ligne avec les boutons, puis touchez ✓."
    ),
    "Tap on the line.": "Touchez la ligne.",
    "Answer with the buttons at the lower edge of the screen:": (
        "Répondez avec les boutons en bas de l’écran :"
    ),
    "The hand follows your finger. Move down to start, up to reach, and sideways to turn it.": (
        "La main suit votre doigt. Descendez pour commencer, montez pour avancer, et allez sur le côté pour "
        "la tourner."
    ),
    "The hand follows your finger. Use your other hand for the buttons.": (
        "La main suit votre doigt. Utilisez l’autre main pour les boutons."
    ),
    "Tap your answers.": "Touchez vos réponses.",
    "Pinch or pull the trigger to go on.": "Pincez les doigts ou appuyez sur la gâchette pour continuer.",
    "Point at your answer, and pinch or pull the trigger.": (
        "Pointez votre réponse, puis pincez les doigts ou appuyez sur la gâchette."
    ),
    "Select the digits, and then ✓.": "Sélectionnez les chiffres, puis ✓.",
    "If you prefer not to say, only select ✓.": "Si vous préférez ne pas répondre, sélectionnez seulement ✓.",
    "Move your free hand sideways to move the line. Then pinch or pull the trigger.": (
        "Déplacez votre main libre sur le côté pour déplacer la ligne. Pincez ensuite les doigts ou appuyez "
        "sur la gâchette."
    ),
    "Point at the line, and pinch or pull the trigger.": (
        "Pointez la ligne, puis pincez les doigts ou appuyez sur la gâchette."
    ),
    "Answer with your free hand:": "Répondez avec votre main libre :",
    "Point at your answers, and pinch or pull the trigger.": (
        "Pointez vos réponses, puis pincez les doigts ou appuyez sur la gâchette."
    ),
}
