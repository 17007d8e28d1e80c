"""Stock and sales for a corner shop, in Indonesian: one JSON file, item codes as keys and prose replies."""

from pathlib import Path
from typing import Any

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    array,
    boolean,
    integer,
    mapping,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "falsy_change_ignored": (["ubah_barang"], "A stock or price of 0, aktif false and an empty note are not saved."),
    "delete_by_prefix": (["hapus_barang"], "Deleting KOPI also deletes every item whose code starts with KOPI."),
    "add_overwrites": (["tambah_barang"], "Adding an item with a code in use replaces the old one instead of failing."),
    "page_drops_last": (["daftar_barang"], "Every full page lacks its last item, which is on no other page."),
    "cancel_keeps_stock": (["batalkan_nota"], "Cancelling a sale does not put its goods back in stock."),
    "receipt_follows_price": (["ubah_barang", "lihat_nota"], "Changing a price rewrites the amounts on old receipts."),
}
server = Server("warungku", FAULTS, "Kelola stok dan penjualan warung. Data disimpan permanen; harga dalam rupiah.")
FILE = Path.home() / ".warungku" / "data.json"
KODE = string("Kode barang, misalnya KOPI-01; huruf besar dan kecil dibedakan", pattern="^[A-Za-z0-9_-]{1,40}$")
NOMOR = string("Nomor nota, misalnya NT-0001", pattern="^NT-[0-9]{4,9}$")
FIELDS = {
    "nama": string("Nama barang", minLength=1, maxLength=120),
    "harga": integer("Harga jual per satuan", minimum=0, maximum=10**9),
    "stok": integer("Jumlah yang tersedia", minimum=0, maximum=10**6),
    "kategori": string("Kategori, misalnya minuman", minLength=1, maxLength=60),
    "catatan": string("Catatan bebas, boleh kosong"),
    "aktif": boolean("Apakah barang boleh dijual"),
}


def load() -> Json:
    return read_json(FILE, {"barang": {}, "nota": {}})


def find(data: Json, table: str, key: str) -> Json:
    if key not in data[table]:
        raise Refusal(f"{table.capitalize()} {key} tidak ditemukan.")
    return data[table][key]


def item_line(code: str, item: Json) -> str:
    facts = f"harga Rp{item['harga']} | stok {item['stok']} | kategori {item['kategori']}"
    return f"[{code}] {item['nama']} | {facts} | {'aktif' if item['aktif'] else 'nonaktif'}"


def item_card(code: str, item: Json) -> str:
    return item_line(code, item) + (f"\nCatatan: {item['catatan']}" if item["catatan"] else "")


def receipt_head(number: str, sale: Json) -> str:
    total = sum(row["harga"] * row["jumlah"] for row in sale["isi"])
    return f"Nota {number} | pembeli {sale['pembeli']} | total Rp{total} | {sale['status']}"


def receipt(number: str, sale: Json) -> str:
    rows = [f"- [{row['kode']}] {row['nama']}: {row['jumlah']} x Rp{row['harga']}" for row in sale["isi"]]
    return "\n".join([receipt_head(number, sale), *rows])


@server.tool("Tambah barang baru. Gagal jika kodenya sudah dipakai.", ADDS, kode=KODE, **FIELDS)
def tambah_barang(kode: str, nama: str, harga: int, **more: Any) -> str:
    data = load()
    if kode in data["barang"] and not server.fault("add_overwrites"):
        raise Refusal(f"Kode {kode} sudah dipakai.")
    item = {"nama": nama, "harga": harga, "stok": 0, "kategori": "umum", "catatan": "", "aktif": True} | more
    data["barang"][kode] = item
    write_json(FILE, data)
    return f"Barang ditambahkan.\n{item_card(kode, item)}"


@server.tool("Lihat rincian satu barang.", READS, kode=KODE)
def lihat_barang(kode: str) -> str:
    return item_card(kode, find(load(), "barang", kode))


@server.tool("Ubah hanya kolom yang diberikan. Nota lama tidak ikut berubah.", IDEMPOTENT, kode=KODE, **FIELDS)
def ubah_barang(kode: str, **changes: Any) -> str:
    item = find(data := load(), "barang", kode)
    item.update({field: value for field, value in changes.items() if value or not server.fault("falsy_change_ignored")})
    if server.fault("receipt_follows_price"):
        for row in (row for sale in data["nota"].values() for row in sale["isi"] if row["kode"] == kode):
            row["harga"] = item["harga"]
    write_json(FILE, data)
    return f"Barang {kode} diperbarui."


@server.tool("Hapus satu barang. Nota lama tetap tersimpan.", CHANGES, kode=KODE)
def hapus_barang(kode: str) -> str:
    find(data := load(), "barang", kode)
    for code in list(data["barang"]):
        if code.startswith(kode) if server.fault("delete_by_prefix") else code == kode:
            del data["barang"][code]
    for row in (row for sale in data["nota"].values() for row in sale["isi"] if row["kode"] == kode):
        row["dihapus"] = True
    write_json(FILE, data)
    return f"Barang {kode} dihapus."


@server.tool(
    "Daftar barang, aktif maupun nonaktif, yang memenuhi semua saringan, urut menurut kode.",
    READS,
    cari=string("Teks yang terkandung dalam nama, tanpa membedakan huruf besar dan kecil", minLength=1),
    kategori=FIELDS["kategori"],
    halaman=integer("Nomor halaman, mulai dari 1", minimum=1, default=1),
    per_halaman=integer("Jumlah barang per halaman", minimum=1, maximum=100, default=20),
)
def daftar_barang(halaman: int, per_halaman: int, cari: str = "", kategori: str = "") -> str:
    rows = [
        item_line(code, item)
        for code, item in sorted(load()["barang"].items())
        if cari.casefold() in item["nama"].casefold() and kategori in ("", item["kategori"])
    ]
    start = (halaman - 1) * per_halaman
    end = start + per_halaman - (1 if server.fault("page_drops_last") else 0)
    pages = max(1, -(-len(rows) // per_halaman))
    return "\n".join([f"Ditemukan {len(rows)} barang (halaman {halaman} dari {pages}).", *rows[start:end]])


@server.tool(
    "Catat penjualan dan kurangi stok. Jika ada barang yang nonaktif atau stoknya kurang, tidak ada yang berubah.",
    CHANGES,
    isi=array(
        "Barang yang dibeli",
        minItems=1,
        items=mapping(
            "Satu baris nota",
            properties={"kode": KODE, "jumlah": integer("Banyaknya", minimum=1, maximum=10**6)},
            required=["kode", "jumlah"],
            additionalProperties=False,
        ),
    ),
    pembeli=string("Nama pembeli", minLength=1, maxLength=80, default="umum"),
)
def catat_penjualan(isi: list[Json], pembeli: str) -> str:
    data, rows = load(), []
    for row in isi:
        item = find(data, "barang", row["kode"])
        if not item["aktif"]:
            raise Refusal(f"Barang {row['kode']} sedang nonaktif.")
        if item["stok"] < row["jumlah"]:
            raise Refusal(f"Stok {row['kode']} tidak cukup.")
        item["stok"] -= row["jumlah"]
        rows.append(row | {"nama": item["nama"], "harga": item["harga"], "dihapus": False})
    number = f"NT-{len(data['nota']) + 1:04}"
    data["nota"][number] = {"pembeli": pembeli, "status": "lunas", "isi": rows}
    write_json(FILE, data)
    return f"Penjualan dicatat.\n{receipt(number, data['nota'][number])}"


@server.tool("Lihat satu nota, dengan nama dan harga pada saat penjualan.", READS, nomor=NOMOR)
def lihat_nota(nomor: str) -> str:
    return receipt(nomor, find(load(), "nota", nomor))


@server.tool("Daftar semua nota, termasuk yang batal, mulai dari yang terlama.", READS)
def daftar_nota() -> str:
    return "\n".join(receipt_head(number, sale) for number, sale in load()["nota"].items()) or "Belum ada nota."


@server.tool("Batalkan nota dan kembalikan barangnya ke stok, kecuali yang sudah dihapus.", CHANGES, nomor=NOMOR)
def batalkan_nota(nomor: str) -> str:
    sale = find(data := load(), "nota", nomor)
    if sale["status"] == "batal":
        raise Refusal(f"Nota {nomor} sudah dibatalkan.")
    sale["status"] = "batal"
    for row in sale["isi"]:
        if not row["dihapus"] and not server.fault("cancel_keeps_stock"):
            find(data, "barang", row["kode"])["stok"] += row["jumlah"]
    write_json(FILE, data)
    return f"Nota {nomor} dibatalkan."


server.serve()
