"""Menus de la semaine et liste de courses, en français : un fichier JSON et des identifiants préfixés."""

from pathlib import Path
from typing import Any

from stdio import Json, Refusal, Server, array, integer, mapping, number, read_json, string, write_json

FAULTS = {
    "creneau_ecrase": (["planifier_repas"], "Planning a meal in a slot that is taken replaces the meal there."),
    "remarque_perdue": (["planifier_repas", "voir_repas"], "The remarque given with a new meal is not stored."),
    "convives_remis": (["modifier_repas"], "An update that leaves out convives resets it to 2."),
    "moment_ignore": (["lister_repas"], "The moment filter is ignored."),
    "courses_sans_convives": (["liste_de_courses"], "Quantities are not multiplied by the number of diners."),
    "deplacement_non_sauve": (["deplacer_repas"], "A move is not saved, so a restart straight after it undoes it."),
}
server = Server("popote", FAULTS, "Planifiez les repas, puis demandez la liste de courses. Tout est gardé sur disque.")
FICHIER = Path.home() / ".local" / "share" / "popote" / "menus.json"
etat: Json = read_json(FICHIER, {"compteur": 0, "repas": {}})
menus: dict[str, Json] = etat["repas"]
MOMENTS = ["matin", "midi", "soir"]
ID = string("Identifiant du repas, par exemple repas-3")
JOUR = string("Jour du repas, au format AAAA-MM-JJ", format="date")
MOMENT = string("Moment de la journée", enum=MOMENTS)
PLAT = string("Nom du plat", minLength=1, maxLength=200)
CONVIVES = integer("Nombre de convives", minimum=1, maximum=50)
REMARQUE = string("Remarque libre")
INGREDIENT = mapping(
    "Un ingrédient",
    properties={
        "nom": string("Nom de l'ingrédient", minLength=1),
        "quantite": number("Quantité pour une personne", minimum=0.01, maximum=10000),
        "unite": string("Unité de mesure", enum=["g", "ml", "piece"]),
    },
    required=["nom", "quantite", "unite"],
    additionalProperties=False,
)
INGREDIENTS = array("Liste complète des ingrédients, pour une personne", items=INGREDIENT)
PERIODE = {
    "du": string("Premier jour inclus, AAAA-MM-JJ", format="date"),
    "au": string("Dernier jour inclus, AAAA-MM-JJ", format="date"),
}


def occupant(jour: str, moment: str) -> str | None:
    return next((id for id, repas in menus.items() if (repas["jour"], repas["moment"]) == (jour, moment)), None)


def entre(du: str | None, au: str | None) -> list[Json]:
    if du and au and du > au:
        raise Refusal("Le premier jour ne peut pas être postérieur au dernier.")
    retenus = [repas for repas in menus.values() if (du or "0") <= repas["jour"] <= (au or "9999-12-31")]
    return sorted(retenus, key=lambda repas: (repas["jour"], MOMENTS.index(repas["moment"])))


@server.tool(
    "Planifie un nouveau repas. Échoue si un repas est déjà prévu ce jour-là au même moment.",
    jour=JOUR,
    moment=MOMENT,
    plat=PLAT,
    convives=CONVIVES | {"default": 2},
    ingredients=INGREDIENTS | {"default": []},
    remarque=REMARQUE | {"default": ""},
)
def planifier_repas(jour: str, moment: str, plat: str, **champs: Any) -> Json:
    if ancien := occupant(jour, moment):
        if not server.fault("creneau_ecrase"):
            raise Refusal(f"Ce créneau est déjà pris par {ancien}.")
        del menus[ancien]
    if server.fault("remarque_perdue"):
        champs["remarque"] = ""
    etat["compteur"] += 1
    id = f"repas-{etat['compteur']}"
    menus[id] = {"id": id, "jour": jour, "moment": moment, "plat": plat, **champs}
    write_json(FICHIER, etat)
    return {"message": "Repas planifié.", "id": id}


@server.tool("Affiche le détail d'un repas.", id=ID)
def voir_repas(id: str) -> Json:
    if id not in menus:
        raise Refusal(f"Repas introuvable : {id}.")
    return menus[id]


@server.tool("Liste les repas par ordre chronologique. Les filtres sont facultatifs.", moment=MOMENT, **PERIODE)
def lister_repas(moment: str | None = None, du: str | None = None, au: str | None = None) -> Json:
    retenus = entre(du, au)
    if moment and not server.fault("moment_ignore"):
        retenus = [repas for repas in retenus if repas["moment"] == moment]
    return {"nombre": len(retenus), "repas": retenus}


@server.tool(
    "Modifie un repas. Les champs omis restent inchangés.",
    id=ID,
    plat=PLAT,
    convives=CONVIVES,
    ingredients=INGREDIENTS,
    remarque=REMARQUE,
)
def modifier_repas(id: str, **champs: Any) -> Json:
    if server.fault("convives_remis"):
        champs.setdefault("convives", 2)
    voir_repas(id).update(champs)
    write_json(FICHIER, etat)
    return {"message": "Repas modifié.", "repas": menus[id]}


@server.tool("Déplace un repas. Échoue si un autre repas occupe le créneau visé.", id=ID, jour=JOUR, moment=MOMENT)
def deplacer_repas(id: str, jour: str, moment: str) -> Json:
    repas = voir_repas(id)
    if (autre := occupant(jour, moment)) not in (None, id):
        raise Refusal(f"Ce créneau est déjà pris par {autre}.")
    repas.update(jour=jour, moment=moment)
    if not server.fault("deplacement_non_sauve"):
        write_json(FICHIER, etat)
    return {"message": "Repas déplacé.", "repas": repas}


@server.tool("Supprime définitivement un repas.", id=ID)
def supprimer_repas(id: str) -> Json:
    voir_repas(id)
    del menus[id]
    write_json(FICHIER, etat)
    return {"message": "Repas supprimé.", "id": id}


@server.tool("Additionne les ingrédients à acheter pour tous les convives des repas de la période.", **PERIODE)
def liste_de_courses(du: str | None = None, au: str | None = None) -> Json:
    totaux: dict[tuple[str, str], float] = {}
    for repas in entre(du, au):
        parts = 1 if server.fault("courses_sans_convives") else repas["convives"]
        for ingredient in repas["ingredients"]:
            cle = (ingredient["nom"], ingredient["unite"])
            totaux[cle] = totaux.get(cle, 0) + ingredient["quantite"] * parts
    lignes = sorted(totaux.items())
    return {"courses": [{"nom": nom, "quantite": round(total, 6), "unite": unite} for (nom, unite), total in lignes]}


server.serve()
