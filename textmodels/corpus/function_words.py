"""Short lists of function words. They are model-labelled, and taken from no published list."""

_ENGLISH = """
    a an the this that these those each every either neither some any all both such other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself
    she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how there here then
    am is are was were be been being have has had having do does did doing
    will would shall should can cannot could may might must
    about above across after against along among around as at before behind below between by down during
    for from in into of off on onto out over through to toward towards under until up upon with within without
    and but or nor so yet if because although though while whether unless since than
    no not also just only very too more most much many
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's he'd he'll she's she'd she'll
    it's it'll they're they've they'd they'll that's there's here's what's who's let's
    isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't
    won't wouldn't shouldn't can't couldn't mustn't
"""

_SPANISH = """
    el la lo los las un una unos unas al del este esta esto estos estas ese esa eso esos esas aquel aquella
    aquello aquellos aquellas cada todo toda todos todas otro otra otros otras mismo misma mismos mismas
    algún alguno alguna algunos algunas algo nada ningún ninguno ninguna mucho mucha muchos muchas tal tanto
    yo tú él ella ello ellos ellas nosotros nosotras vosotros usted ustedes me te se nos os le les mí ti sí
    mi mis tu tus su sus nuestro nuestra nuestros nuestras
    que qué quien quién quienes cual cuál cuales cuyo cuya cuando cuándo donde dónde como cómo
    a ante bajo con contra de desde durante en entre hacia hasta mediante para por según sin sobre tras
    y e o u ni pero sino aunque porque pues si mientras
    no ya más menos muy tan también tampoco solo sólo además así aquí allí entonces luego antes después
    ser es son soy eres somos era eran fue fueron sea sean será serán sería sido siendo
    estar está están estoy estamos estaba estaban haber he has ha hemos han hay había habían hubo haya
    tiene tienen tengo tenía puede pueden
"""
_FRENCH = """
    le la les l un une des du de d au aux ce cet cette ces c ça cela tout toute tous toutes chaque autre
    autres même je j tu il elle on nous vous ils elles me m te t se s lui leur leurs moi toi eux y en mon ma
    mes ton ta tes son sa ses notre nos votre vos qui que qu quoi dont où quand comme à après avant avec
    chez contre dans depuis entre par pendant pour sans sous sur vers et ou mais ni donc car si ne n pas
    plus très aussi alors ainsi être suis es est sommes êtes sont était étaient fut sera soit été avoir ai
    as a avons avez ont avait avaient c'est d'un d'une qu'il qu'elle n'est n'a s'est j'ai l'on
"""
_GERMAN = """
    der die das des dem den ein eine einer eines einem einen kein keine dieser diese dieses diesem diesen
    alle allen jeder jede andere anderen ich du er sie es wir ihr man mich mir dich dir sich ihm ihn ihnen uns
    euch mein meine sein seine seiner seinem seinen ihre ihrer ihrem ihren unser unsere wer was wo wie wann
    ab an am auf aus bei beim bis durch für gegen im in ins mit nach ohne seit über um unter vom von vor
    während zu zum zur zwischen und oder aber sondern denn dass daß weil wenn als ob doch sowie
    nicht auch nur noch schon sehr so da dann hier dort mehr
    bin bist ist sind war waren sei gewesen haben habe hat hatte hatten werden wird wurde wurden worden würde
    kann können konnte muss müssen soll sollte
"""
_ITALIAN = """
    il lo la l i gli le un uno una del dello della dei degli delle al allo alla ai agli alle dal dalla dai
    dalle nel nello nella nei negli nelle sul sulla sui questo questa questi queste quello quella quelli ogni
    tutto tutti tutte altro altri altre io tu lui lei noi voi loro mi ti si ci vi ne mio mia suo sua suoi sue
    che chi cui quale quali quando dove come di a ad da in con su per tra fra dopo senza
    e ed o ma se perché non più molto anche solo già così poi
    essere sono è siamo era erano fu sia avere ho ha abbiamo hanno aveva può
"""
_PORTUGUESE = """
    o a os as um uma uns umas do da dos das no na nos nas ao aos à às pelo pela pelos pelas num numa
    este esta estes estas esse essa esses essas isso isto aquele aquela cada todo toda todos todas outro outra
    outros outras mesmo eu tu ele ela eles elas nós você me te se lhe meu minha seu sua seus suas nosso nossa
    que quem qual quando onde como de em por para com sem sob sobre entre até desde após durante contra
    e ou mas nem porque pois não mais muito também já só ainda assim depois
    ser é são era eram foi foram seja sido sendo estar está estão estava ter tem têm tinha há pode
"""
_DUTCH = """
    de het een dit dat deze die elk alle andere geen ik jij je u hij zij ze wij we jullie me mij hem haar ons
    hen hun zich men mijn onze wie wat waar hoe aan als bij door in met na naar om onder op over te tegen
    tijdens tot tussen uit van voor zonder en of maar want omdat dan niet ook nog al wel zo er hier daar meer
    zijn ben is was waren geweest hebben heb heeft had hadden worden wordt werd werden kan kunnen zal zou moet
"""
FUNCTION_WORDS = {
    "en": _ENGLISH, "es": _SPANISH, "fr": _FRENCH, "de": _GERMAN,
    "it": _ITALIAN, "pt": _PORTUGUESE, "nl": _DUTCH,
}  # fmt: skip

# Articles, common prepositions and conjunctions: the words that stand inside names and terms.
CONNECTORS = {
    "de": "der die das des dem den von vom für und oder in im an am auf zu zur zum mit",
    "en": "a an the of for and or in on at to by from with without",
    "es": "el la los las de del y e o en a al para por con sin",
    "fr": "le la les de du des et ou en à au aux pour par sur avec sans",
    "it": "il lo la i gli le di del dello della dei degli delle e o in a al alla per da con",
    "nl": "de het een van voor en of in op aan te met",
    "pt": "o a os as de do da dos das e ou em no na para por com sem",
}
