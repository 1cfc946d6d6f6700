"""Romance, Germanic and Slavic languages, in which the plain present often announces: "ich prüfe jetzt"."""

from harness.guards.vocabulary.intent_words.language import Language, Text, stems, words

SPANISH = Language(
    commits=words(
        r"voy a|vamos a|déjame|déjeme|dejame|permíteme|permítame|procedo a|paso a|empiezo|comienzo|\w{2,}[aei]ré",
        r"haré|necesito \w+[aei]r|tengo que|debo",
    ),
    work=stems(
        "revis|comprob|verifi|ejecut|busc|lee|abr|corr|arregl|instal|cre[ae]|escrib|actualiz|anali[zc]|prob|consult",
        "mir|ver\\b|investig|inspeccion|examin|modific|edit|aplic|despleg|descarg|compil|elimin|añad|agreg|implement",
        "envi|obten|list|lanz|ech|hacerlo|haré|intent|cambi|reinici|explor|cheque|confirm|proced|solucion|calcul",
    ),
    underway=words(
        r"un momento\W*$|dame un (?:momento|segundo)|manos a la obra|me pongo (?:a|con)",
        r"(?:^|estoy |ahora )(?:revis|comprob|verific|ejecut|busc|analiz|consult|instal)ando(?!.*(?:[éó]\b|,))",
        r"(?:ahora(?: mismo)?|enseguida|ya|primero) (?:l[oa]s? |te )?(?:reviso|compruebo|verifico|ejecuto"
        r"|busco|leo|miro"
        r"|corrijo|arreglo|abro|consulto|hago)|(?:reviso|compruebo|verifico|ejecuto|busco|miro) .*(?:ahora|enseguida)",
    ),
    hands_over=words(
        r"si (?:lo |me |así lo |te |le )?(?:quieres?|deseas?|prefieres?|necesitas?|confirmas?|parece|das|dices|envías)",
        r"avísame|avíseme|dime|dígame|indícame|envíame|pásame|confírmame|házmelo saber|déjame saber|necesito que",
        r"(?:cuando|en cuanto|una vez que) (?:me|lo|tú|quieras|confirmes|tengas)|necesito saber",
    ),
    not_now=words("mañana|a partir de ahora|de ahora en adelante|en el futuro|la próxima vez|^si"),
    no_work=stems(r"no (?:l[oa]s? )?(?:voy|vamos|\w+ré\b)|explic|resum|en cuenta"),
    aside=words("^(?:esto|eso|así|luego|después|gracias)"),
    plan=words("mi plan"),
    presses_on=words("déjame|permíteme|mientras tanto"),
)

PORTUGUESE = Language(
    commits=words(
        r"vou|vamos(?! a )|irei|deixa eu|deix[ae]-me|deixe eu|me deixe|\w{2,}[aei]rei|farei|preciso \w+[aei]r"
    ),
    work=stems(
        "verific|chec|confer|execut|rod|busc|procur|pesquis|ler\\b|abr|corrig|consert|instal|cri[ae]|escrev|atualiz",
        "analis|test|consult|olh|ver\\b|investig|inspecion|examin|modific|edit|aplic|baix|compil|remov|adicion",
        "implement|envi|list|fazer|farei|tent|alter|reinici|explor|revis|começ|calcul",
    ),
    underway=words(
        r"um (?:momento|instante|segundo)\W*$|estou a (?:verificar|executar|procurar)",
        r"(?:^|estou |agora )(?:verific|execut|rod|busc|procur|analis|consult|instal)ando(?!.*(?:(?:ei|ou)\b|,))",
        r"(?:já|agora) (?:verifico|executo|rodo|procuro|vejo|corrijo|faço)",
    ),
    hands_over=words(
        r"(?:se|caso|quando|assim que) (?:você|voce|me|quiser(?:es)?|preferir|desejar|precisar|confirmar|queira)",
        r"me (?:avise|diga|envie|mande|informe|passe)|(?:avise|diga|envie|informe)-me|preciso que|preciso saber|é só",
    ),
    not_now=words("amanhã|a partir de agora|daqui em diante|no futuro|da próxima vez|^se"),
    no_work=stems(r"não (?:vou|vamos|\w+rei\b)|explic|resum|em mente|vou deixar"),
    aside=words("^(?:isso|isto|assim|depois|em seguida|obrigad[oa])"),
    plan=words("meu plano"),
    presses_on=words("deixa eu|deix[ae]-me|enquanto isso"),
)

_FRENCH_PRESENT = (
    "vérifie|lance|relance|regarde|cherche|recherche|lis|corrige|consulte|commence|examine|exécute|ouvre|analyse"
    "|installe|teste|modifie|crée|inspecte|récupère|procède|passe|applique|mets"
)
FRENCH = Language(
    commits=words(
        r"je vais|nous allons|on va|laisse[sz]?[- ]moi|permet(?:s|tez)-moi|je dois|il me faut|je suis en train",
        rf"j(?:e |')(?:les? |la |l')?(?:\w+rai|{_FRENCH_PRESENT})|vérifions|regardons|voyons|lançons|commençons",
    ),
    work=stems(
        "vérifi|lan[cç]|relanc|exécut|regard|cherch|recherch|li[rs]|ouvr|corrig|répar|install|cré|écri|mettre|mets",
        "analys|test|consult|voir|voyons|examin|inspect|modifi|appliqu|déploy|télécharg|compil|supprim|ajout|implément",
        "envo|enverr|list|essa|récupér|récupèr|jeter|commen[cç]|faire|occup|explor|redémarr|procéd|procèd|calcul",
    ),
    underway=words(r"un (?:instant|moment)\W*$|je m'en (?:occupe|charge)|je m'y mets|je reviens vers"),
    hands_over=words(
        r"(?:si|dès que|quand|lorsque|une fois que) (?:vous|tu)|si (?:besoin|nécessaire)|n'hésite[sz]?",
        r"(?:di(?:s|tes)|envo(?:ie|yez)|indiquez?|donnez?|confirmez?|faites)[- ](?:le[- ])?moi|veuillez(?! patienter)",
    ),
    not_now=words("demain|désormais|dorénavant|à l'avenir|la prochaine fois|^si"),
    no_work=stems("expliqu|résum|à l'esprit|vais (?:en rester|m'arrêter|vous laisser)"),
    aside=words("^(?:cela|ça|ensuite|puis|ainsi|merci)"),
    plan=words("mon plan"),
    presses_on=words("laisse[sz]?-moi|voyons|en attendant"),
)

_ITALIAN_PRESENT = "controllo|verifico|eseguo|cerco|leggo|apro|correggo|lancio|guardo|analizzo|installo|aggiorno|provo"
ITALIAN = Language(
    commits=words(
        r"vado a|sto per|fammi|lasciami|lascia che|procedo|devo|\w{2,}[ei]rò|farò|darò|inizio|comincio|vediamo",
        rf"(?:^|ora |adesso |prima |intanto |, )(?:l[oaie] )?(?:{_ITALIAN_PRESENT})(?! (?:de[il]\w*|di|\w+[aiu]to)\b)",
    ),
    work=stems(
        "controll|verific|esegu|cerc|legg|apr|corregg|sistem|install|cre[ae]|scriv|aggiorn|analizz|prov|test|guard",
        "esamin|modific|applic|scaric|compil|elimin|aggiung|implement|invi|lanc|occhiata|ved|riavvi|calcol",
    ),
    underway=words(r"un (?:attimo|momento)\W*$|me ne occupo|sto (?:controllando|verificando|eseguendo|cercando)"),
    hands_over=words(
        r"se (?:lo |mi )?(?:vuoi|vuole|desideri?a?|preferisci|serve|confermi|dai)|fammi sapere|dimmi|mandami|inviami",
        r"(?:quando|appena) (?:mi|vuoi|confermi|avrai)",
    ),
    not_now=words("domani|d'ora in (?:poi|avanti)|in futuro|la prossima volta|^se"),
    no_work=stems(r"non (?:l[oaie] )?\w+rò|spieg|riassum|a mente"),
    aside=words("^(?:questo|così|poi|dopo|grazie)"),
    plan=words("mio piano"),
)

_GERMAN_PRESENT = (
    "(?:über)?prüfe?|schaue?|führe|starte|suche|lese|öffne|teste|behebe|korrigiere|installiere|erstelle|schreibe"
    "|aktualisiere|analysiere|untersuche|kümmere|beginne|fange|ändere|hole|rufe|lade|checke|passe|versuche|baue"
)
GERMAN = Language(
    commits=words(
        r"ich werde|werde ich|lass(?:t|en sie)? (?:mich|uns)|ich muss|muss ich|schauen wir|prüfen wir",
        rf"ich (?:{_GERMAN_PRESENT})|(?:{_GERMAN_PRESENT}) ich|ich sehe (?:mir|\w+ nach)|sehe ich mir",
    ),
    work=Text(
        "prüf|schau|führ|start|such|les|öffn|test|beheb|korrigier|installier|erstell|schreib|aktualisier|analysier",
        "kümmer|beginn|fang|änder|hol|ruf|lad|check|pass|bau|seh|lösch|implementier|send|einricht|blick|berechn",
    ),
    underway=words(r"(?:einen|kleinen|^) ?(?:moment|augenblick)(?:,? bitte)?\W*$|bin (?:schon )?dran"),
    hands_over=words(
        r"(?:wenn|falls|sobald|sofern|nachdem) (?:du|sie|ihr|gewünscht|nötig)|bescheid(?!,? (?:was|ob))|bei bedarf",
        r"auf wunsch|(?:sag|schick|gib|nenn)(?:e|en sie)? mir|lass(?:en sie)? (?:es )?mich (?:es |bitte )?wissen",
    ),
    not_now=words("morgen|ab (?:jetzt|sofort)|künftig|in zukunft|nächste[sn] mal|^(?:wenn|falls)"),
    no_work=words(r"nichts?|erklär\w+|zusammenfassen|merken|beachten"),
    aside=words("^(?:das (?:sollte|dauert|wird|kann)|danach|dann|anschließend|so|danke)"),
    plan=words("mein plan"),
    presses_on=words("lass mich|inzwischen"),
)

DUTCH = Language(
    commits=words(r"ik (?:ga|zal|moet|controleer|kijk|zoek|voer|start)|(?:ga|zal|controleer|kijk) ik|laat m(?:e|ij)"),
    work=Text("controle|kijk|zoek|voer|start|lezen|open|test|herstel|install|maken|schrijv|bijwerk|draai|check|aanpas"),
    underway=words(r"(?:een|één) (?:moment|ogenblik)\W*$|momentje|even (?:kijken|checken|controleren)"),
    hands_over=words(r"(?:als|zodra|wanneer|indien) (?:je|jij|u)|laat (?:het )?m(?:e|ij) (?:\w+ )?weten|stuur me"),
    not_now=words("morgen|voortaan|volgende keer|^als"),
    no_work=words("niet|uitleggen|samenvatten"),
    aside=words("^(?:daarna|dit zal|dat zal|bedankt)"),
)

POLISH = Language(
    commits=words(r"zaraz|pozwól|zamierzam|muszę|zacznę"),
    work=stems("sprawdz|uruchom|poszuk|przeczyt|otworz|napraw|popraw|zainstal|utworz|zaktualiz|przeanaliz|przejrz"),
    underway=words(
        "sprawdz(?:ę|am|ę to)|sprawdźmy|uruch(?:omię|amiam)|poszukam|przeczytam|otworzę|naprawię|poprawię|zainstaluję",
        r"utworzę|zaktualizuję|przeanalizuję|przejrzę|zajmę się|chwileczkę",
    ),
    hands_over=words("jeśli|jeżeli|gdy tylko|daj(?:cie)? (?:mi )?znać|podaj|prześlij|powiedz"),
    not_now=words("jutro|od teraz|w przyszłości|następnym razem"),
    no_work=words(r"nie \w+(?:ę|am)|wyjaśni\w+"),
    aside=words("^(?:potem|następnie|to (?:powinno|pozwoli)|dziękuję)"),
)

RUSSIAN = Language(
    script=Text("[а-я]"),
    commits=words(r"давай(?:те)?|позволь(?:те)?|собираюсь|мне (?:нужно|надо|необходимо)|буду|начну|попробую"),
    work=stems(
        "провер|запус|посмотр|поищ|поиск|найд|найти|прочит|откр|исправ|установ|созда|напи[сш]|обнов|проанализ|изуч",
        "выполн|разбер|взгля|протест|перезапус|добав|удал",
    ),
    underway=words(
        "(?:пере)?(?:проверю|запущу)|проверяю|запускаю|посмотрю|поищу|ищу|найду|прочитаю|прочту|открою|исправлю|изучу",
        "установлю|создам|напишу|обновлю|проанализирую|выполню|выполняю|разберусь|взгляну|гляну|протестирую|добавлю",
        r"удалю|внесу|сделаю|займусь|приступаю|перехожу к|(?:одну )?(?:минут|секунд)(?:ку|очку)|^(?:одну )?секунду",
        "перевірю|перевіряю|подивлюс[ья]|виправлю|знайду|відкрию|створю|оновлю",
    ),
    hands_over=words(
        "если|якщо|(?:как только|когда) (?:вы|ты)|дай(?:те)? знать|(?:скажи|сообщи|пришли|укажи|уточни|подтверди)те",
        "скажи|сообщи|укажи|уточни|при необходимости",
    ),
    not_now=words("завтра|впредь|в будущем|в следующий раз|отныне"),
    no_work=words(r"не (?:буду|стану|\w+[ую])|объясн\w+|подытож\w+"),
    aside=words("^(?:это (?:займ[её]т|поможет|покажет|позволит)|затем|потом|после этого|спасибо)"),
    plan=words("мой план"),
)
