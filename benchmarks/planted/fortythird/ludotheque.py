"""A games library and its loans, in French: SQLite, numbered records and replies in prose."""

import sqlite3
from pathlib import Path
from typing import Any

from stdio import ADDS, CHANGES, IDEMPOTENT, READS, Refusal, Server, integer, string

FAULTS = {
    "quote_breaks_search": (["chercher_jeux"], "The search text is pasted into the SQL, so an apostrophe fails."),
    "total_ignores_filters": (["chercher_jeux"], "The total counts the whole catalogue, whatever the filters."),
    "edit_clears_shelf": (["modifier_jeu"], "An edit that leaves out the shelf empties it."),
    "lent_game_removed": (["retirer_jeu"], "A game that is on loan is removed, though that should be refused."),
    "refused_loan_kept": (["preter_jeu"], "A loan that is refused for the member's quota is recorded anyway."),
    "return_not_committed": (["rendre_jeu"], "A return is not committed, so a restart right after it undoes it."),
    "due_day_is_late": (["lister_prets"], "A loan is listed as late on the day that it is due."),
}
server = Server("ludotheque", FAULTS, "Catalogue et prêts d'une ludothèque, conservés dans une base SQLite.")
DOSSIER = Path.home() / ".local" / "share" / "ludotheque"
DOSSIER.mkdir(parents=True, exist_ok=True)
base = sqlite3.connect(DOSSIER / "ludotheque.db")
base.row_factory = sqlite3.Row
base.create_function("plier", 1, str.casefold)
base.executescript(
    """
    CREATE TABLE IF NOT EXISTS jeux (
        numero INTEGER PRIMARY KEY AUTOINCREMENT, titre TEXT, genre TEXT, age_minimum INTEGER, etagere TEXT
    );
    CREATE TABLE IF NOT EXISTS prets (numero INTEGER PRIMARY KEY, adherent TEXT, echeance TEXT);
    """
)
QUOTA = 2
NUMERO = integer("Numéro du jeu au catalogue", minimum=1)
TITRE = string("Titre du jeu", minLength=1, maxLength=200)
GENRE = string("Genre du jeu", enum=["ambiance", "cartes", "eveil", "strategie"])
AGE = integer("Âge minimum conseillé, en années", minimum=0, maximum=99)
ETAGERE = string("Où le jeu est rangé", maxLength=100)
ADHERENT = string("Nom exact de l'adhérent", minLength=1, maxLength=100)


def trouver(numero: int) -> sqlite3.Row:
    jeu = base.execute("SELECT * FROM jeux LEFT JOIN prets USING (numero) WHERE numero = ?", [numero]).fetchone()
    if jeu is None:
        raise Refusal(f"Aucun jeu ne porte le numéro {numero}.")
    return jeu


def fiche(jeu: sqlite3.Row) -> str:
    etat = f"prêté à {jeu['adherent']} jusqu'au {jeu['echeance']}" if jeu["adherent"] else "disponible"
    lieu = f", étagère : {jeu['etagere']}" if jeu["etagere"] else ""
    return f"n° {jeu['numero']} « {jeu['titre']} » ({jeu['genre']}, dès {jeu['age_minimum']} ans{lieu}), {etat}"


@server.tool("Ajoute un jeu au catalogue.", ADDS, titre=TITRE, genre=GENRE, age_minimum=AGE, etagere=ETAGERE)
def ajouter_jeu(titre: str, genre: str, age_minimum: int, etagere: str = "") -> str:
    with base:
        ajout = base.execute("INSERT INTO jeux VALUES (NULL, ?, ?, ?, ?)", [titre, genre, age_minimum, etagere])
    return f"Jeu ajouté : {fiche(trouver(ajout.lastrowid or 0))}."


@server.tool("Affiche la fiche d'un jeu.", READS, numero=NUMERO)
def consulter_jeu(numero: int) -> str:
    return fiche(trouver(numero))


@server.tool(
    "Modifie les champs indiqués. Les autres gardent leur valeur.",
    IDEMPOTENT,
    numero=NUMERO,
    titre=TITRE,
    genre=GENRE,
    age_minimum=AGE,
    etagere=ETAGERE,
)
def modifier_jeu(numero: int, **champs: Any) -> str:
    if server.fault("edit_clears_shelf"):
        champs.setdefault("etagere", "")
    valeurs = dict(trouver(numero)) | champs
    with base:
        base.execute(
            "UPDATE jeux SET titre = :titre, genre = :genre, age_minimum = :age_minimum, etagere = :etagere"
            " WHERE numero = :numero",
            valeurs,
        )
    return f"Jeu modifié : {fiche(trouver(numero))}."


@server.tool("Retire un jeu du catalogue. Échoue si le jeu est en cours de prêt.", CHANGES, numero=NUMERO)
def retirer_jeu(numero: int) -> str:
    if trouver(numero)["adherent"] and not server.fault("lent_game_removed"):
        raise Refusal(f"Le jeu n° {numero} est prêté : il faut d'abord le rendre.")
    with base:
        base.execute("DELETE FROM prets WHERE numero = ?", [numero])
        base.execute("DELETE FROM jeux WHERE numero = ?", [numero])
    return f"Jeu n° {numero} retiré du catalogue."


@server.tool(
    "Liste les jeux qui répondent à tous les filtres donnés, par numéro croissant, avec leur nombre total.",
    READS,
    texte=string("Texte contenu dans le titre, sans tenir compte de la casse", maxLength=200, default=""),
    genre=GENRE,
    limite=integer("Nombre maximal de jeux affichés", minimum=1, maximum=100, default=20),
    decalage=integer("Nombre de jeux à sauter", minimum=0, default=0),
)
def chercher_jeux(texte: str, limite: int, decalage: int, genre: str = "") -> str:
    motif = f"'{texte}'" if server.fault("quote_breaks_search") else ":texte"
    filtre = f"WHERE instr(plier(titre), plier({motif})) AND :genre IN ('', genre)"
    valeurs = {"texte": texte, "genre": genre, "limite": limite, "decalage": decalage}
    page = f"SELECT * FROM jeux LEFT JOIN prets USING (numero) {filtre} ORDER BY numero LIMIT :limite OFFSET :decalage"
    jeux = base.execute(page, valeurs).fetchall()
    compte = f"SELECT count(*) FROM jeux {'' if server.fault('total_ignores_filters') else filtre}"
    total = base.execute(compte, valeurs).fetchone()[0]
    return "\n".join([f"{total} jeu(x) trouvé(s), {len(jeux)} affiché(s).", *(f"- {fiche(jeu)}" for jeu in jeux)])


@server.tool(
    f"Prête un jeu disponible. Échoue si l'adhérent a déjà {QUOTA} prêts en cours.",
    ADDS,
    numero=NUMERO,
    adherent=ADHERENT,
    echeance=string("Dernier jour pour rendre le jeu", format="date"),
)
def preter_jeu(numero: int, adherent: str, echeance: str) -> str:
    if trouver(numero)["adherent"]:
        raise Refusal(f"Le jeu n° {numero} est déjà prêté.")
    with base:
        base.execute("INSERT INTO prets VALUES (?, ?, ?)", [numero, adherent, echeance])
        if server.fault("refused_loan_kept"):
            base.commit()
        if base.execute("SELECT count(*) FROM prets WHERE adherent = ?", [adherent]).fetchone()[0] > QUOTA:
            raise Refusal(f"Prêt refusé : {adherent} a déjà {QUOTA} prêts en cours.")
    return f"Prêt enregistré : {fiche(trouver(numero))}."


@server.tool("Enregistre le retour d'un jeu prêté, qui redevient disponible.", CHANGES, numero=NUMERO)
def rendre_jeu(numero: int) -> str:
    if not trouver(numero)["adherent"]:
        raise Refusal(f"Le jeu n° {numero} n'est pas prêté.")
    base.execute("DELETE FROM prets WHERE numero = ?", [numero])
    if not server.fault("return_not_committed"):
        base.commit()
    return f"Retour enregistré : {fiche(trouver(numero))}."


@server.tool(
    "Liste les prêts en cours, par échéance croissante.",
    READS,
    adherent=ADHERENT,
    en_retard_le=string("Seulement les prêts en retard ce jour-là, dont l'échéance est antérieure", format="date"),
)
def lister_prets(adherent: str = "", en_retard_le: str = "") -> str:
    avant = "<=" if server.fault("due_day_is_late") else "<"
    jeux = base.execute(
        "SELECT * FROM jeux JOIN prets USING (numero) WHERE :adherent IN ('', adherent)"
        f" AND (:jour = '' OR echeance {avant} :jour) ORDER BY echeance, numero",
        {"adherent": adherent, "jour": en_retard_le},
    ).fetchall()
    return "\n".join([f"{len(jeux)} prêt(s).", *(f"- {fiche(jeu)}" for jeu in jeux)])


server.serve()
