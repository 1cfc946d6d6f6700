"""The languages that the gate reads. To add one, add a `Language` to `LANGUAGES`.

Digits, identifiers, paths and quotations need no vocabulary. Outside English, a clause is read through its glossary.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cache

from harness.guards.vocabulary.patterns import regex


@dataclass(frozen=True)
class Language:
    markers: str
    """Common words by which a text in this language is recognised."""
    months: str = ""
    """Twelve groups of spellings, each joined by slashes."""
    weekdays: str = ""
    numbers: str = ""
    """The words for two, three, four and so on."""
    glossary: str = ""
    """English words, each with the words that mean it: `sent=gesendet/verschickt`."""
    decimal_comma: bool = False


ENGLISH = Language(
    markers="the is are was and of with has have to",
    months="january/jan february/feb march/mar april/apr may june/jun july/jul august/aug september/sept/sep"
    " october/oct november/nov december/dec",
    weekdays="monday/mon tuesday/tue/tues wednesday/wed thursday/thu/thurs friday/fri saturday/sat sunday/sun",
    numbers="two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen",
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()

LANGUAGES = (
    Language(
        markers="der die das und ist sind wurde wurden nicht mit für von ich habe auf im",
        months="januar februar märz april mai juni juli august september oktober/okt november dezember/dez",
        weekdays="montag dienstag mittwoch donnerstag freitag samstag sonntag",
        numbers="zwei drei vier fünf sechs sieben acht neun zehn elf zwölf",
        glossary="not=nicht/kein/keine/keinen/nie"
        " could=würde/empfehle/empfehlen/könnte/könnten/sollte/sollten/kann/können/soll/werde/wird/werden"
        " if=wenn/falls about=etwa/rund/ungefähr/circa/ca/knapp total=insgesamt/gesamt/summe/zusammen"
        " average=durchschnitt/durchschnittlich/schnitt passed=bestanden/grün"
        " failed=fehlgeschlagen/gescheitert sent=gesendet/verschickt/versendet/geschickt"
        " deleted=gelöscht/entfernt saved=gespeichert booked=gebucht cancelled=storniert"
        " created=erstellt/angelegt deployed=ausgerollt/deployt pushed=gepusht errors=fehler"
        " activated=aktiviert installed=installiert updated=aktualisiert/geändert refunded=erstattet"
        " free=frei used=belegt price=preis year=jahr/jahre/jahren/jahres/jährlich"
        " month=monat/monate/monaten/monats/monatlich",
        decimal_comma=True,
    ),
    Language(
        markers="el los las es está están fue con para por una se ha del que y",
        months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        weekdays="lunes martes miércoles jueves viernes sábado domingo",
        numbers="dos tres cuatro cinco seis siete ocho nueve diez",
        glossary="not=no/ningún/ninguna/sin could=podría/puede/puedo/debería/será/recomiendo if=si"
        " about=aproximadamente/unos/unas/casi average=media/promedio passed=pasaron/pasan"
        " failed=falló/fallaron sent=enviado/enviada/envié deleted=eliminado/eliminada/eliminé/borrado"
        " saved=guardado/guardé tests=pruebas booked=reservado/reservada/reservé"
        " cancelled=cancelado/cancelada/cancelé created=creado/creada/creé"
        " activated=activado/activada/activé deployed=desplegado/desplegué"
        " updated=actualizado/actualizada/actualicé errors=errores price=precio"
        " year=año/años/anual/anuales month=mes/meses/mensual/mensuales",
        decimal_comma=True,
    ),
    Language(
        markers="le les est sont été avec pour une des du et pas dans sur au",
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        weekdays="lundi mardi mercredi jeudi vendredi samedi dimanche",
        numbers="deux trois quatre cinq six sept huit neuf dix",
        glossary="not=pas/aucun/aucune/sans"
        " could=serait/seraient/conseille/recommande/pourrait/peut/peux/pouvez/devrait/sera/vais if=si"
        " about=environ average=moyenne passed=réussi/réussis/passent failed=échoué/échec"
        " sent=envoyé/envoyée/envoyés deleted=supprimé/supprimée/supprimés saved=enregistré/sauvegardé"
        " booked=réservé/réservée errors=erreurs cancelled=annulé/annulée created=créé/créée"
        " deployed=déployé/déployée price=prix year=an/ans/année/années/annuel/annuelle month=mois/mensuel/mensuelle",
        decimal_comma=True,
    ),
    Language(
        markers="os foi foram não com uma são dos das em",
        months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        glossary="not=não/nenhum could=poderia/pode/posso/será about=cerca/aproximadamente passed=passaram"
        " failed=falhou/falharam sent=enviado/enviei deleted=excluído/removido created=criado/criei"
        " tests=testes cancelled=cancelado/cancelada deployed=implantado"
        " year=ano/anos/anual/anuais month=mês/meses/mensal/mensais",
        decimal_comma=True,
    ),
    Language(
        markers="il di che ho è sono non per con una della gli",
        months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
        weekdays="lunedì martedì mercoledì giovedì venerdì sabato domenica",
        glossary="not=non/nessun could=potrebbe/posso/puoi/sarà if=se about=circa total=totale average=media"
        " failed=fallito/falliti sent=inviato/inviata deleted=eliminato/eliminata created=creato/creata"
        " saved=salvato booked=prenotato/prenotata cancelled=annullato/annullata"
        " updated=aggiornato/aggiornata year=anno/anni/annuo/annua/annuale month=mese/mesi/mensile/mensili",
        decimal_comma=True,
    ),
    Language(
        markers="het een zijn werd niet voor van ik heb uw geen",
        months="januari februari maart april mei juni juli augustus september oktober november december",
        weekdays="maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
        glossary="not=niet/geen could=kan/kunt/kunnen/zou/zal if=indien about=ongeveer total=totaal average=gemiddeld"
        " passed=geslaagd failed=mislukt sent=verzonden/verstuurd deleted=verwijderd saved=opgeslagen"
        " booked=geboekt cancelled=geannuleerd created=aangemaakt updated=bijgewerkt price=prijs",
        decimal_comma=True,
    ),
    Language(
        markers="и в не на что с по для это был была",
        glossary="not=не/нет/без could=можно/могу/можете/будет/рекомендую if=если about=около/примерно"
        " total=всего/итого average=среднем/среднее passed=прошли/пройдены failed=упал/упали tests=тесты/тестов"
        " sent=отправил/отправлен/отправлено deleted=удалил/удалён/удален saved=сохранил/сохранён"
        " cancelled=отменил/отменён/отменен created=создал/создан updated=обновил/обновлён price=цена",
        decimal_comma=True,
    ),
    Language(
        markers="니다 는 을 를 에 의",
        glossary="not=않/없/못 could=세요/바랍니다/추천/겠습니다/드릴 if=만약/다면/시면/려면 about=대략/정도"
        " total=총/합계 average=평균 passed=통과 failed=실패 tests=테스트 sent=전송했/보냈 deleted=삭제했"
        " saved=저장했 booked=예약했 cancelled=취소했 created=생성했 deployed=배포했 price=가격",
    ),
    Language(
        markers="的 了 是 已 为 个",
        glossary="not=未/没有/没/无法/不能 could=可以/建议/将会/应该 if=如果 about=约/大约/左右"
        " total=共/总/合计 average=平均 passed=通过"
        " failed=失败 tests=测试 sent=已发送/发送成功 deleted=已删除"
        " saved=已保存 booked=已预订 cancelled=已取消 created=已创建"
        " deployed=已部署/部署成功 pushed=已推送 updated=已更新"
        " year=每年/一年/全年/年费 month=每月/个月/月费",
    ),
    Language(
        markers="の は を ました です に",
        glossary="not=ません/できず if=場合 about=約 total=合計 average=平均 passed=合格"
        " failed=失敗 tests=テスト sent=送信しました"
        " deleted=削除しました saved=保存しました booked=予約しました deployed=デプロイしました"
        " year=年間/年額/毎年 month=月間/月額/毎月/か月/ヶ月",
    ),
)


def _numbered(groups: str, first: int) -> dict[str, int]:
    return {name: number for number, group in enumerate(groups.split(), first) for name in group.split("/")}


MONTHS = {name: n for language in (*LANGUAGES, ENGLISH) for name, n in _numbered(language.months, 1).items()}
WEEKDAYS = {name: n for language in (*LANGUAGES, ENGLISH) for name, n in _numbered(language.weekdays, 0).items()}

_WORD = regex(r"[^\W\d_]+")
_CHARACTERS_A_THE = 400


def language_of(text: str) -> Language:
    if " the " in text and text.count(" the ") * _CHARACTERS_A_THE > len(text):
        return ENGLISH
    sample = text[:2000].lower()
    words = Counter(_WORD.findall(sample))

    def hits(language: Language) -> int:
        markers = language.markers.split()
        return sum(map(sample.count if _is_unspaced(markers[0]) else words.__getitem__, markers))

    best = max((ENGLISH, *LANGUAGES), key=hits)
    return best if hits(best) > text.isascii() else ENGLISH


def number_words(language: Language) -> dict[str, int]:
    return _numbered(language.numbers, 2)


def gloss(text: str, language: Language) -> str:
    """The English for those words of the text that the glossary knows."""
    lower = text.lower()
    words = set(_WORD.findall(lower))
    return " ".join(
        english
        for english, spaced, unspaced in _entries(language.glossary)
        if not words.isdisjoint(spaced) or (unspaced and any(word in lower for word in unspaced))
    )


@cache
def _entries(glossary: str) -> list[tuple[str, frozenset[str], list[str]]]:
    entries = (entry.partition("=")[::2] for entry in glossary.split())
    spelled = ((english, spellings.split("/")) for english, spellings in entries)
    return [(english, frozenset(words), list(filter(_is_unspaced, words))) for english, words in spelled]


def _is_unspaced(word: str) -> bool:
    return word[0] >= "\u3040"
