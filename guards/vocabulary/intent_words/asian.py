"""Languages of Asia. Those written without spaces, or with joined particles, are matched inside words."""

from harness.guards.vocabulary.intent_words.language import Language, Text, stems, words

CHINESE = Language(
    script=Text("[\u4e00-\u9fff]"),
    commits=Text(
        "[让讓]我|我[们們]?(?:现在|現在|马上|馬上|立即|立刻|这就|這就|接下来|接下來|首先|再|也)?"
        "(?:[来來将將会會去先要]|需要|准备|打算|开始)",
        "我(?:现在|現在|马上|馬上|这就|這就|立即|[帮幫][你您])|(?:接下来|接下來|下一步|现在|現在|首先)[，,]?"
        "(?:我|开始|開始|来|去)",
        "^(?:好的?[，,])?(?:马上|这就|正在|先)|我正在|我.{1,3}一下|我看看",
    ),
    work=Text(
        "[检檢]查|查|看|[运運执執]行|跑|搜|找|[读讀]|打[开開]|修|安[装裝]|[创創]建|[写寫]|更新|分析"
        "|[测測][试試]|确认|確認|[验驗][证證]",
        "部署|下[载載]|[编編][译譯辑輯]|[删刪]除|添加|[实實][现現]|提交|[获獲]取|列出|[尝嘗][试試]|[处處]理"
        "|重[启啟]|调用|定位|[计計]算",
    ),
    underway=Text("稍等|稍候"),
    hands_over=Text(
        "如果[你您需]|如需|若[你您需]|如有|告[诉訴]我|[请請](?:提供|确认|確認|告知|发|选择)"
        "|[你您].{0,8}[后後]|的话|的話|[吗嗎]"
    ),
    not_now=Text("明天|以[后後]|今[后後]|下次|^如果"),
    no_work=Text(
        "不[会會再]|[无無]法|不能|解[释釋]|[总總][结結]|[说說]明一下|[记記]住|已[经經]?|看到|发现|找到了"
        "|[查看试行复]了|完成了|正在.*中的"
    ),
    aside=Text("^(?:这样|這樣|这[将会能可]|然[后後]|之[后後]|完成[后後]|[谢謝])"),
    plan=Text("我的[计計][划劃]"),
    presses_on=Text("[让讓]我"),
)

_JAPANESE_WORK = (
    "確認|実行|調査|検索|修正|作成|更新|分析|検証|テスト|チェック|インストール"
    "|デプロイ|ビルド|取得|追加|削除|実装|開始|適用|編集|対応|再起動"
)
# The polite present is both "I will run" and "it runs", so a sentence with another subject is passed over.
JAPANESE = Language(
    script=Text("[\u3040-\u30ff]"),
    commits=Text(r"(?:(?<!でき)(?<!あり)(?<!てい)(?<!され)(?<!なり)(?<!思い)ます|ましょう|てみる|しよう)[ねよ]?\W*$"),
    work=Text(_JAPANESE_WORK, "調べ|読み|読ん|見て|見ま|開き|開い|探し|直し|試し|書き|進め|走らせ|取り掛か"),
    underway=Text(
        "お待ちください", rf"(?:{_JAPANESE_WORK})中(?:です)?(?:…|\.\.\.)", r"(?:確認|調査|検索)しています\W*$"
    ),
    hands_over=Text(
        "必要(?:であれば|なら|でしたら|に応じ)|よろしければ|いただけ|教えて|お知らせください|ご希望|お願いします|ますか"
    ),
    not_now=Text("明日|今後|次回|これからは"),
    no_work=Text("説明し|まとめ|お勧め|おすすめ|(?<!まず)(?<![次私で])(?<!今度)(?<!今回)は(?!い)|すると"),
    aside=Text("^(?:これで|これにより|その後|ありがとう)"),
)

KOREAN = Language(
    script=Text("[\uac00-\ud7a3]"),
    commits=Text(r"(?:겠습니다|겠어요|[할볼릴을칠]게요?|봅시다|예정입니다)\W*$"),
    work=Text(
        "확인|실행|검색|수정|생성|작성|업데이트|분석|검증|테스트|설치|배포|빌드|조회|추가|삭제|구현|시작"
        "|적용|조사|살펴|찾아|읽|열어|고치|고쳐|진행|돌려|점검"
    ),
    underway=Text("잠시만|잠깐만|(?:확인|검색|조회) 중입니다"),
    hands_over=Text("시면|(?:알려|보내|말씀해) ?주|필요하면|원하면"),
    not_now=Text("내일|앞으로|다음부터"),
    no_work=Text("않겠|설명|요약|기억"),
    aside=Text("^(?:그러면|그 ?다음|이후|감사)"),
)

HINDI = Language(
    script=Text("[\u0900-\u097f]"),
    commits=Text("(?:ता|ती|रहा|रही) (?:हूँ|हूं)|[ूऊ][ँं]ग[ाी]|देखते हैं|करने द"),
    work=Text("जाँच|जांच|चेक|देख|चला|खोज|ढूंढ|ढूँढ|पढ़|खोल|ठीक कर|इंस्टॉल|बना|लिख|अपडेट|टेस्ट|रन|विश्लेषण"),
    underway=Text("एक (?:पल|क्षण|मिनट) (?:रुक|दी)"),
    hands_over=Text("अगर|यदि|बताइए|बताएं|बताएँ|भेजें|चाहें"),
    not_now=Text("आगे से|अगली बार|अब से"),
    no_work=Text("नहीं|सकत[ाी]|समझा"),
    aside=Text("^(?:इससे|फिर|उसके बाद|धन्यवाद)"),
)

ARABIC = Language(
    script=Text("[\u0600-\u06ff]"),
    commits=stems("[وف]?سأ(?!ل)|سوف أ|دعني|دعنا|اسمح لي|أقوم الآن"),
    work=Text(
        "تحقق|فحص|شغّ?ل|تشغيل|بحث|قرأ|قراءة|فتح|صلح|إصلاح|ثبت|تثبيت|نشئ|إنشاء|كتب|حدث|تحديث|حلل|تحليل|ختبر"
        "|اختبار|راجع|نفذ|تنفيذ|نظر"
    ),
    underway=Text("لحظة من فضلك|لحظة واحدة|جار[يٍ] (?:التحقق|البحث|الفحص)"),
    hands_over=Text("إذا (?:أردت|رغبت|كنت|احتجت)|إن أردت|أخبرني|أعلمني|أرسل لي|بمجرد أن"),
    not_now=Text("غد[اً]|من الآن فصاعد|المرة القادمة"),
    no_work=Text("لن |شرح|ألخص"),
    aside=Text("^(?:بعد ذلك|ثم|شكر)"),
)

TURKISH = Language(
    commits=words(r"\w+(?:eceğim|acağım|eyim|ayım|elim|alım|[iıuü]yorum)"),
    work=stems("kontrol|çalıştır|incele|inceli|bak|ar[aı]y|oku|aç[aı](?!kl)|düzelt|kur|oluştur|yaz|güncell|test|deney"),
    underway=words(r"bir (?:saniye|dakika)(?: lütfen)?\W*$"),
    hands_over=words(r"\w+[sş][ae]n(?:[ıi]z)?|eğer|gerekirse|haber ver\w*|bildirin|gönderin"),
    not_now=words("yarın|bundan sonra|bir dahaki"),
    no_work=Text("m[ae]y[ae]c[ae]|m[ıiuü]yorum|açıkla|özetle|öner|görüyorum"),
    aside=words("^(?:sonra|ardından|böylece|teşekkür\\w*)"),
)

INDONESIAN = Language(
    commits=words("(?:saya|aku) (?:akan|sedang|perlu|coba|cek|periksa)|akan saya|biar(?:kan)? saya|izinkan saya|mari"),
    work=Text("eriksa|cek|jalankan|cari|baca|buka|perbaiki|instal|buat|tulis|perbarui|analisis|uji|lihat"),
    underway=words("tunggu sebentar|mohon tunggu"),
    hands_over=words("(?:jika|kalau|bila|setelah|begitu) (?:anda|kamu|mau|perlu|diperlukan)|beri ?tahu saya|silakan"),
    not_now=words("besok|mulai sekarang|lain kali|^jika"),
    no_work=Text("tidak akan|jelaskan"),
    aside=words("^(?:setelah itu|kemudian|ini akan|terima kasih)"),
)

VIETNAMESE = Language(
    commits=words("(?:tôi|mình|em) (?:sẽ|đang|cần)|để (?:tôi|mình|em)"),
    work=words("kiểm tra|chạy|tìm|đọc|mở|sửa|cài|tạo|viết|cập nhật|phân tích|xem|thử"),
    underway=words("(?:chờ|đợi) (?:một )?(?:chút|lát)"),
    hands_over=words("nếu|khi bạn|cho (?:tôi|mình|em) biết|hãy gửi"),
    not_now=words("ngày mai|từ giờ|từ nay|lần sau"),
    no_work=words("sẽ không|giải thích|tóm tắt"),
    aside=words("^(?:sau đó|việc này|cảm ơn)"),
)
