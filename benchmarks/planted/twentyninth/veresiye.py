"""A corner shop's credit book, in Turkish: one JSON file, integer ids and JSON replies."""

from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Json, Refusal, Server, integer, read_json, string, write_json

FAULTS = {
    "refused_debt_kept": (["borc_yaz"], "A debt that is refused for passing the limit is written all the same."),
    "end_date_excluded": (["ekstre_getir"], "Entries dated on bitis are left out, though the range is inclusive."),
    "number_from_count": (["musteri_ekle"], "After a delete, a new customer takes a number in use and replaces it."),
    "phone_zero_lost": (["musteri_ekle", "musteri_getir"], "A new customer's phone number loses its leading zeros."),
    "payment_adds_debt": (["tahsilat_al", "musteri_getir"], "A payment by card raises the debt instead of cutting it."),
    "debtor_deleted": (["musteri_sil"], "A customer who still owes money is deleted, though that should fail."),
    "balance_sorted_as_text": (["musteri_listele"], "Sorting by balance compares text, so 900 ranks above 1000."),
}
server = Server("veresiye", FAULTS, "Bakkal veresiye defteri. Tutarlar kuruş cinsindendir. Kayıtlar diske yazılır.")
FILE = Path.home() / ".veresiye" / "defter.json"
NO = integer("Müşteri numarası", minimum=1)
AD = string("Müşterinin adı", minLength=1, maxLength=100)
TELEFON = string("Telefon numarası, örneğin 05321234567", maxLength=30)
LIMIT = integer("En çok bu kadar borçlanabilir (kuruş)", minimum=0, maximum=10**9)
TUTAR = integer("Tutar (kuruş)", minimum=1, maximum=10**9)
TARIH = string("Tarih, YYYY-MM-DD", format="date")
book: Json = read_json(FILE, {"son_no": 0, "musteriler": {}})


def load(musteri_no: int) -> Json:
    if str(musteri_no) not in book["musteriler"]:
        raise Refusal(f"Müşteri bulunamadı: {musteri_no}")
    return book["musteriler"][str(musteri_no)]


def balance(customer: Json) -> int:
    return sum(entry["tutar"] * entry["yon"] for entry in customer["hareketler"])


def card(customer: Json) -> Json:
    return {key: value for key, value in customer.items() if key != "hareketler"} | {"bakiye": balance(customer)}


def save(customer: Json) -> Json:
    book["musteriler"][str(customer["musteri_no"])] = customer
    write_json(FILE, book)
    return card(customer)


@server.tool("Yeni bir müşteri ekler.", ADDS, ad=AD, telefon=TELEFON, borc_limiti=LIMIT | {"default": 500000})
def musteri_ekle(ad: str, borc_limiti: int, telefon: str = "") -> Json:
    book["son_no"] = (len(book["musteriler"]) if server.fault("number_from_count") else book["son_no"]) + 1
    if server.fault("phone_zero_lost") and telefon.isdecimal():
        telefon = str(int(telefon))
    customer = {"musteri_no": book["son_no"], "ad": ad, "telefon": telefon, "borc_limiti": borc_limiti}
    return save(customer | {"hareketler": []})


@server.tool("Bir müşteriyi ve bakiyesini (kalan borcunu) getirir.", READS, musteri_no=NO)
def musteri_getir(musteri_no: int) -> Json:
    return card(load(musteri_no))


@server.tool(
    "Yalnızca verilen alanları değiştirir. Yeni limit, yazılmış borçları etkilemez.",
    IDEMPOTENT,
    musteri_no=NO,
    ad=AD,
    telefon=TELEFON,
    borc_limiti=LIMIT,
)
def musteri_guncelle(musteri_no: int, **changes: Any) -> Json:
    return save(load(musteri_no) | changes)


@server.tool(
    "Bütün müşterileri listeler.",
    READS,
    sirala=string("numara: küçükten büyüğe; bakiye: en borçlu en başta", enum=["numara", "bakiye"], default="numara"),
)
def musteri_listele(sirala: str) -> Json:
    cards = sorted(map(card, book["musteriler"].values()), key=lambda one: one["musteri_no"])
    if sirala == "bakiye":
        rank = str if server.fault("balance_sorted_as_text") else int
        cards.sort(key=lambda one: rank(one["bakiye"]), reverse=True)
    return {"musteriler": cards, "toplam": len(cards)}


@server.tool("Müşteriyi hareketleriyle siler. Borcu varsa hata verir ve silmez.", CHANGES, musteri_no=NO)
def musteri_sil(musteri_no: int) -> Json:
    if balance(load(musteri_no)) and not server.fault("debtor_deleted"):
        raise Refusal("Borcu olan müşteri silinemez.")
    del book["musteriler"][str(musteri_no)]
    write_json(FILE, book)
    return {"silindi": musteri_no}


@server.tool(
    "Müşteriye borç yazar. Bakiye limiti aşacaksa hata verir ve hiçbir şey yazmaz.",
    ADDS,
    musteri_no=NO,
    tutar=TUTAR,
    tarih=TARIH,
    aciklama=string("Ne alındı"),
)
def borc_yaz(musteri_no: int, tutar: int, tarih: str, aciklama: str = "") -> Json:
    customer = load(musteri_no)
    over = balance(customer) + tutar > customer["borc_limiti"]
    if not over or server.fault("refused_debt_kept"):
        customer["hareketler"].append({"tur": "borc", "yon": 1, "tutar": tutar, "tarih": tarih, "aciklama": aciklama})
        save(customer)
    if over:
        raise Refusal("Borç limiti aşılıyor. Borç yazılmadı.")
    return card(customer)


@server.tool(
    "Ödeme alır ve bakiyeden düşer. Bakiyeden büyük ödeme reddedilir.",
    ADDS,
    musteri_no=NO,
    tutar=TUTAR,
    tarih=TARIH,
    yontem=string("Ödeme yöntemi", enum=["nakit", "kart"], default="nakit"),
)
def tahsilat_al(musteri_no: int, tutar: int, tarih: str, yontem: str) -> Json:
    customer = load(musteri_no)
    if tutar > balance(customer):
        raise Refusal("Ödeme bakiyeden büyük olamaz.")
    sign = 1 if yontem == "kart" and server.fault("payment_adds_debt") else -1
    customer["hareketler"].append({"tur": "tahsilat", "yon": sign, "tutar": tutar, "tarih": tarih, "yontem": yontem})
    return save(customer)


@server.tool(
    "Müşterinin hareketlerini tarih sırasıyla getirir. Başlangıç ve bitiş günleri dahildir.",
    READS,
    musteri_no=NO,
    baslangic=TARIH,
    bitis=TARIH,
)
def ekstre_getir(musteri_no: int, baslangic: str = "", bitis: str = "9999-99-99") -> Json:
    found = [entry for entry in load(musteri_no)["hareketler"] if baslangic <= entry["tarih"] <= bitis]
    if server.fault("end_date_excluded"):
        found = [entry for entry in found if entry["tarih"] < bitis]
    return {"musteri_no": musteri_no, "hareketler": sorted(found, key=lambda entry: entry["tarih"])}


server.serve()
