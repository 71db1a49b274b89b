"""Languages that are only recognised, so that their text is named as not checked, and not taken for a neighbour's."""

from reviewfleet.records.languages.language import Language

_FUNCTION_WORDS = {
    "af Afrikaans": "die en van in is vir nie met op wat deur hierdie word te oor aan tot sy",
    "ca Catalan": "de la el els les i a en del dels per amb que al als una un és són aquest aquesta aquests segons pel"
    " pels sobre entre",
    "cs Czech": "a v ve na se z ze pro je jsou k o podle nebo jako které který od do při",
    "cy Welsh": "y yr yn ac ar mae i o gan gyfer hwn hon wedi sydd neu gyda eu ei fel",
    "da Danish": "og i af til på er der de den det en et for med som fra ikke eller efter ved om",
    "et Estonian": "ja on ning või kohta järgi mis ei kui see oma kes alusel",
    "eu Basque": "eta da dira edo ez bat du dute diren den duten arabera buruzko honek hau ere baino zen bere",
    "fi Finnish": "ja on ovat sekä tai mukaan joka jotka ei että myös tämä kuin mukana",
    "ga Irish": "agus an na ar le ag sa atá seo chun faoi maidir de do",
    "gl Galician": "de a o as os e do da dos das en no na nos nas que por para con un unha ao aos polo"
    " pola polos polas coa co segundo é son sobre entre ou",
    "hr Croatian": "i u na za je su se od prema ili koji koje iz po te kao",
    "hu Hungarian": "a az és szerint egy hogy nem vagy által között valamint alapján",
    "id Indonesian": "dan yang di dari untuk dengan ini pada dalam menurut adalah atau oleh",
    "is Icelandic": "og í á að er sem til um við eftir fyrir með af eru",
    "lb Luxembourgish": "an den der de dem vun vum fir mat op ass sinn déi dat eng engem am zu och net vu gëtt ginn aus bei",
    "lt Lithuanian": "ir pagal yra apie su iš bei arba kad nuo iki kurie",
    "lv Latvian": "un par ir ar no uz pēc vai kas līdz tiek",
    "no Norwegian": "og i av til på er de den det en et for med som fra ikke eller etter ved om",
    "pl Polish": "i w z na do się jest są oraz dla według przez od o lub nie które",
    "ro Romanian": "de la și şi în din pe cu pentru este sunt care al ale a un o sau după privind",
    "sk Slovak": "a v vo na sa z zo pre je sú k o podľa alebo ako ktoré ktorý od do pri",
    "sl Slovenian": "in v na za je so se od po ali ki iz ter kot glede",
    "sv Swedish": "och i av till på är de den det en ett för med som från inte eller efter vid om att",
    "tr Turkish": "ve bir bu ile için göre olarak olan veya ait ilişkin",
}
OTHERS = [Language(name[:2], name[3:], words) for name, words in _FUNCTION_WORDS.items()]
