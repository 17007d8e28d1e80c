"""Le registre des absences et des retards d'un collège, en français, avec des réponses en prose."""

import unicodedata
from pathlib import Path

from stdio import (
    ADDS,
    CHANGES,
    IDEMPOTENT,
    READS,
    Json,
    Refusal,
    Server,
    boolean,
    integer,
    read_json,
    string,
    write_json,
)

FAULTS = {
    "matricule_from_count": (["inscrire_eleve", "radier_eleve"], "After a removal, a new pupil can overwrite another."),
    "excuses_every_entry": (["justifier_signalement"], "Excusing one entry changes all the entries of that pupil."),
    "end_date_excluded": (["consulter_registre"], "Entries on the inclusive end date are left out."),
    "lateness_counted_absent": (["bilan_eleve"], "The minutes of absence also count the minutes of lateness."),
    "edit_not_saved": (["modifier_eleve"], "An edit is not written to disk, so a restart right after it loses it."),
    "remark_not_stored": (["signaler", "consulter_registre"], "The remark given with an entry is never stored."),
    "accented_query_misses": (["chercher_eleves"], "Accents are stripped from names but not from the query."),
}
server = Server("vie-scolaire", FAULTS, "Suivi des absences et des retards. Le registre est conservé sur disque.")
FICHIER = Path.home() / ".vie_scolaire" / "registre.json"
base: Json = read_json(FICHIER, {"inscrits": 0, "numero": 0, "eleves": {}, "signalements": []})
MATRICULE = string("Matricule de l'élève, par exemple ELV-001")
NOM = string("Prénom et nom", minLength=1, maxLength=120)
CLASSE = string("Classe, par exemple 4e B", minLength=1, maxLength=60)


def enregistrer(message: str) -> str:
    write_json(FICHIER, base)
    return message


def simplifier(texte: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", texte.casefold()) if not unicodedata.combining(c))


def trouver(matricule: str) -> Json:
    if matricule not in base["eleves"]:
        raise Refusal(f"Élève introuvable : {matricule}.")
    return base["eleves"][matricule]


def fiche(matricule: str) -> str:
    eleve = trouver(matricule)
    return (
        f"{matricule} : {eleve['nom']}, classe {eleve['classe']}, demi-pension : {'oui' if eleve['cantine'] else 'non'}"
    )


def ligne(s: Json) -> str:
    texte = f"Signalement n° {s['numero']} : {s['matricule']}, {s['nature']} de {s['minutes']} min le {s['jour']}"
    texte += f", justifié ({s['motif']})" if s["motif"] else ", non justifié"
    return texte + (f". Remarque : {s['remarque']}" if s["remarque"] else "")


@server.tool(
    "Inscrit un nouvel élève et lui attribue un matricule.",
    ADDS,
    nom=NOM,
    classe=CLASSE,
    cantine=boolean("Vrai si l'élève est demi-pensionnaire", default=False),
)
def inscrire_eleve(nom: str, classe: str, cantine: bool) -> str:
    base["inscrits"] += 1
    rang = len(base["eleves"]) + 1 if server.fault("matricule_from_count") else base["inscrits"]
    matricule = f"ELV-{rang:03}"
    base["eleves"][matricule] = {"nom": nom, "classe": classe, "cantine": cantine}
    return enregistrer(f"Inscription enregistrée. {fiche(matricule)}")


@server.tool(
    "Modifie la fiche d'un élève. Les champs omis restent inchangés.",
    IDEMPOTENT,
    matricule=MATRICULE,
    nom=NOM,
    classe=CLASSE,
    cantine=boolean("Vrai si l'élève est demi-pensionnaire"),
)
def modifier_eleve(matricule: str, **champs: str | bool) -> str:
    trouver(matricule).update(champs)
    message = f"Fiche mise à jour. {fiche(matricule)}"
    return message if server.fault("edit_not_saved") else enregistrer(message)


@server.tool("Radie un élève : sa fiche et ses signalements sont supprimés.", CHANGES, matricule=MATRICULE)
def radier_eleve(matricule: str) -> str:
    trouver(matricule)
    del base["eleves"][matricule]
    base["signalements"] = [s for s in base["signalements"] if s["matricule"] != matricule]
    return enregistrer(f"Radiation de {matricule} effectuée.")


@server.tool(
    "Cherche des élèves par leur nom, sans tenir compte de la casse ni des accents. Sans filtre, les liste tous.",
    READS,
    texte=string("Tout ou partie du nom", default=""),
    classe=CLASSE,
)
def chercher_eleves(texte: str, classe: str | None = None) -> str:
    cible = texte.casefold() if server.fault("accented_query_misses") else simplifier(texte)
    fiches = [
        fiche(m) for m, e in base["eleves"].items() if cible in simplifier(e["nom"]) and classe in (None, e["classe"])
    ]
    return "\n".join([f"{len(fiches)} élève(s) trouvé(s).", *fiches])


@server.tool(
    "Ajoute au registre une absence ou un retard.",
    ADDS,
    matricule=MATRICULE,
    nature=string("Nature du signalement", enum=["absence", "retard"]),
    jour=string("Date, AAAA-MM-JJ", format="date"),
    minutes=integer("Durée de cours manquée", minimum=1, maximum=600),
    remarque=string("Remarque libre", default=""),
)
def signaler(matricule: str, nature: str, jour: str, minutes: int, remarque: str) -> str:
    trouver(matricule)
    base["numero"] += 1
    s = {"numero": base["numero"], "matricule": matricule, "nature": nature, "jour": jour, "minutes": minutes}
    base["signalements"].append(s | {"motif": "", "remarque": "" if server.fault("remark_not_stored") else remarque})
    return enregistrer(f"Signalement n° {s['numero']} enregistré.")


@server.tool(
    "Justifie un signalement, ou remplace son motif s'il est déjà justifié.",
    IDEMPOTENT,
    numero=integer("Numéro du signalement", minimum=1),
    motif=string("Motif donné par la famille", minLength=1),
)
def justifier_signalement(numero: int, motif: str) -> str:
    vise = next((s for s in base["signalements"] if s["numero"] == numero), None)
    if vise is None:
        raise Refusal(f"Signalement introuvable : n° {numero}.")
    cle = "matricule" if server.fault("excuses_every_entry") else "numero"
    for s in base["signalements"]:
        if s[cle] == vise[cle]:
            s["motif"] = motif
    return enregistrer(ligne(vise))


@server.tool(
    "Liste les signalements du plus ancien au plus récent, par pages de dix.",
    READS,
    matricule=MATRICULE,
    du=string("Premier jour, inclus", format="date"),
    au=string("Dernier jour, inclus", format="date"),
    page=integer("Numéro de page, à partir de 1", minimum=1, default=1),
)
def consulter_registre(page: int, matricule: str | None = None, du: str = "", au: str = "9999-12-31") -> str:
    if matricule is not None:
        trouver(matricule)
    retenus = [s for s in base["signalements"] if matricule in (None, s["matricule"]) and du <= s["jour"]]
    retenus = [s for s in retenus if (s["jour"] < au if server.fault("end_date_excluded") else s["jour"] <= au)]
    retenus.sort(key=lambda s: s["jour"])
    titre = f"{len(retenus)} signalement(s), page {page} sur {max(1, (len(retenus) + 9) // 10)}."
    return "\n".join([titre, *map(ligne, retenus[(page - 1) * 10 : page * 10])])


@server.tool("Donne la fiche d'un élève, avec le total des absences et celui des retards.", READS, matricule=MATRICULE)
def bilan_eleve(matricule: str) -> str:
    siens = [s for s in base["signalements"] if s["matricule"] == matricule]
    absences, retards = ([s["minutes"] for s in siens if s["nature"] == n] for n in ("absence", "retard"))
    total = sum(s["minutes"] for s in siens) if server.fault("lateness_counted_absent") else sum(absences)
    return (
        f"{fiche(matricule)}\nAbsences : {len(absences)} ({total} min). Retards : {len(retards)} ({sum(retards)} min)."
    )


if __name__ == "__main__":
    server.serve()
