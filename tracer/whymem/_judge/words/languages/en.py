"""English."""

from whymem._judge.words.languages import Language

LANGUAGE = Language(
    stemmer="english",
    numerals="en",
    stop="""
    a an the and or but so if then than that this these those there here it its i me my mine myself we us our ours
    ourselves you your yours yourself he him his himself she her hers herself they them their theirs themselves itself
    am is are was were be been being do does did doing have has had having will would shall should can could may might
    must of in on at to for from by with as into onto about over under up down out off through via per upon within what
    which who whom whose when where why how whether while because since although though also too very just not no nor
    never none cannot any some each every all both either neither such own same other another more most much many yes
    yeah yep ok okay oh ah hey hi hello well please pls etc mr mrs ms dr s t ll re ve d m whenever wherever without don
    doesn didn isn aren wasn weren hasn haven hadn wouldn shouldn couldn mustn ain let lets gonna wanna gotta something
    anything nothing everything someone anyone nobody everyone lately dont doesnt didnt cant wont isnt aint im ive thats
    theres ur abt shd thru btw tho
    """,
    light="""
    get go make take give put come keep say tell ask want need use set like know think see look find seem mean try thing
    stuff way kind sort type lot bit really quite pretty actually currently now still already always usually often
    sometimes ever again even only recently today nowadays anymore around roughly approximately nearly almost exactly
    right sure call name number mention state note describe express share feel believe fall sit lie stand run cost total
    happen occur hold remain become stay turn read time day due new current including especially various specific
    particular able one after before during until till between back away along together called named located based
    situated according done remember recall record information detail everywhere definitely certainly simply
    """,
    pleasantries="""
    thanks thank cheers ta bye goodbye goodnight morning evening afternoon night welcome lovely great good nice cool
    awesome perfect brilliant fine wow haha ha lol sorry enjoy weekend later soon talk speak chat help helpful sound
    appreciate glad happy problem worry care tomorrow done noted understood hope luck test ignore mind pleasure anytime
    """,
    irregular="""
    be been | begin began begun | break broke broken | bring brought | build built | buy bought | catch caught |
    choose chose chosen choice | come came | deal dealt | draw drew drawn | drink drank drunk | drive drove driven |
    eat ate eaten | fall fell fallen | feed fed | feel felt | fight fought | find found | fly flew flown flight |
    forget forgot forgotten | freeze froze frozen | get got gotten | give gave given | go goes went gone going |
    grow grew grown growth | hang hung | hear heard | hide hid hidden | hold held | keep kept | know knew known |
    lead led | learn learnt | lend lent | lose lost loss | make made | mean meant | meet met | pay paid payment |
    ride rode ridden | ring rang rung | rise rose risen | run ran | say said | see saw seen | seek sought |
    sell sold sale | send sent | shoot shot | sing sang sung | sit sat | sleep slept | speak spoke spoken |
    spend spent | stand stood | steal stole stolen | swim swam swum | take took taken | teach taught | tell told |
    think thought | throw threw thrown | understand understood | wake woke woken | wear wore worn | win won |
    write wrote written | birth born | die died dying death dead | child children kid kids | man men | woman women |
    foot feet | tooth teeth | mouse mice | wife wives | knife knives | shelf shelves |
    colour color colours colors | favourite favorite favourites favorites | centre center | grey gray |
    theatre theater | neighbour neighbor neighbours neighbors | licence license licences licenses | programme program |
    mother mum mom mam mummy mommy mama | father dad daddy papa | grandmother grandma granny gran nan nana |
    grandfather grandpa grandad granddad | year annual annually yearly
    """,
    likings="like love enjoy adore prefer favourite fond fan keen",
    preferences="prefer* favourite favorite",
    opposites="""
    north south east west | left right | top bottom | upper lower | inside outside | before after | minimum maximum |
    spring summer autumn winter | weekday weekend |
    morning afternoon daytime night | morning afternoon evening daytime overnight |
    hourly daily weekly fortnightly monthly quarterly year
    """,
    relations="""
    mother father parent sister brother sibling son daughter child kid wife husband partner spouse girlfriend boyfriend
    fiance fiancee aunt uncle niece nephew cousin grandmother grandfather grandson granddaughter friend colleague
    coworker boss manager neighbour flatmate roommate housemate landlord landlady tenant client teammate twin ex stepson
    stepdaughter stepmother stepfather godson goddaughter mate lodger apprentice intern
    """,
    loose_relations="""
    friend colleague coworker neighbour mate partner teammate flatmate roommate housemate child kid parent ex twin
    sibling spouse client
    """,
    first_person="i me we us myself ourselves",
    possessives="my our",
    second_person="you your yours",
    breaks="but though although however whereas because so while",
    joins="and with plus then",
    asides="also and oh btw by_the_way plus anyway ps separately unrelated another_thing",
    negations="not no never none neither nor nothing nobody cannot without *n't dont doesnt didnt cant wont isnt aint",
    refusals="""
    avoid* stop stops stopped quit quits quitting giving_up refuse* hate* dislike* loathe* detest* ban bans banned
    forbid* prohibit* skip skips skipped exclude* omit* gave_up given_up give_up gives_up cancelled canceled leave_out
    leaves_out left_out off_limits exempt_from
    """,
    aversions="""
    free off out lack* unable unknown unavailable unwilling against rather instead over away only except non former*
    used_to hardly rarely barely less few declin* reject* fail* un* *less zero
    """,
    not_negations="""
    not_only no_more_than not_more_than no_less_than no_later_than not_just can't_wait cannot_wait can't_believe not_bad
    no_problem no_worries no_doubt don't_forget never_forget not_forget can't_beat never_miss* never_fail* can't_help
    can't_stop never_stop* can't_get_enough wouldn't_dream or_not why_not don't_you isn't_it aren't_you doesn't_it
    nothing_but nothing_beats nothing_like no_matter couldn't_be never_give_up don't_give_up not_give_up won't_give_up
    never_quit don't_quit won't_quit don't_mind doesn't_mind
    """,
    exceptions="until till unless before except than enough yet",
    hedges="""
    maybe perhaps possibly might i_may we_may thinking_of thinking_about considering toying tempted wondering mulling
    debating undecided not_sure unsure haven't_decided not_decided one_day someday some_day i'd_love_to would_love_to
    what_if a_chance pondering contemplating could_be might_be i_suspect talk_of may_be may_have may_well hoping_to
    hopefully hoped_for i'd_like_to looking_into rumour* rumor* not_yet not_there_yet
    """,
    undecided="""
    nothing's_decided nothing's_settled nothing's_final nothing's_confirmed nothing's_booked nothing's_signed
    nothing_is_decided nothing_is_settled nothing_decided nothing_definite nothing_firm nothing_official not_decided
    haven't_decided hasn't_decided undecided not_sure_yet not_confirmed not_final we'll_see up_in_the_air too_early_to
    just_an_idea only_an_idea just_a_thought no_promises don't_quote_me no_decision made_up_my_mind early_days dunno
    long_shot hypothetical* not_saying
    """,
    on_the_mind="""
    thinking_about_the thinking_about_my thinking_about_our thinking_of_the thinking_of_my thinking_of_our
    """,
    aims="hoping_to hopefully looking_into i'd_like_to i'd_love_to would_love_to",
    tentative="""
    may might could would if when whenever whether consider* think* thought plan plans planned planning want* hope*
    hoping intend* aim* interest* explor* look* wish* dream* idea possib* potential* perhaps maybe likely probabl*
    unsure undecided tempt* wonder* contemplat* debat* weigh* mull* toy* suspect* believ* suggest* propos* tentativ*
    eventual* future open_to willing curious goal* option* offer* invit*
    """,
    changes="""
    now no_longer anymore any_more instead actually correction these_days nowadays from_now from_today from_here
    going_forward going_fwd from_next as_of_today as_of_this i_meant scratch_that again change_to change_of changed
    changing switch switched switching swap swapped swapping shifted shifting goes_up_to goes_down_to went_up_to
    went_down_to move moves moved moving relocat* replace replaces replaced replacing update updated updating renam*
    reassign* reschedul* revised revising postpon* migrated migrating upgrad* downgrad* became promoted took_over
    taken_over takes_over taking_over brought_forward pushed_back raised lowered increas* decreas* reduced transferred
    """,
    endings="""
    quit quits resigned departed left is_leaving gone ended is_over is_off is_done is_out done_with finished_with dead
    retired dropped ditched scrap* removed cancelled canceled discontinu* decommission* deprecated shut_down
    switched_off stepped_down stepped_back on_leave no_longer no_more
    """,
    proposals="wanted floated suggested proposed asked_if asked_whether asked_for tried_to",
    unchanged="stay stays staying remain* unchanged still as_is as_before as_always as_usual sticking no_change",
    obligations="must should always only requir* mandatory has_to have_to needs_to",
    occasions="""
    this_once just_this_once just_once for_this_one for_that_one just_for_this one-off one_off one-time for_today
    for_tonight today_only only_today tonight_only this_week_only as_an_exception
    """,
    this_occasion="""
    this_one this_time for_this just_for just_this only_for today tonight this_week this_morning this_afternoon for_now
    right_now this_weekend temporar*
    """,
    known_of_you="""
    as_you_prefer as_you_like you_prefer you_have_no you_don't you_never you_always you_usually your_usual
    """,
    all_clear="""
    fine safe_to safely okay allowed good_to no_need nothing_to no_problem a_problem there's_no there_is_no there_are_no
    available free_to you_can can_go can_have go_ahead
    """,
    absolutes="""
    even including included everywhere whatever regardless any_circumstance* no_exception* without_exception no_matter
    at_all_times in_all_cases in_every_case for_any_reason
    """,
    allowances="""
    but though tho except* unless fine ok okay acceptable accept accepts don't_mind doesn't_mind not_mind if_you_can
    if_possible when_you_can where_possible when_possible try_to try_not ideally would_rather 'd_rather prefer* may
    case_by_case we_can you_can generally usually normally last_resort
    """,
    attitudes="""
    prefer* like likes love loves enjoy* want wants wish* think thinks believe* feel feels reckon* suggest* refus*
    declin* avoid*
    """,
    habits="always never prefer* usually every whenever generally typically policy standard default habit* routinely",
    replacing="instead_of rather_than up_from down_from in_place_of dropped ditched replacing replaces",
    background="after since because although despite which so when while",
    additions="also too as_well another both",
    past="was were had did used_to former* previous* original* initial* ago last_year once old earlier ex yesterday",
    past_forms="""
    began broke brought built bought caught chose came drew drank drove ate fell felt found flew forgot got gave went
    grew heard held kept knew led lost made met paid rode ran said saw sold sent sang sat slept spoke spent swam took
    taught told threw wore won wrote
    """,
    abstentions="""
    don't_know do_not_know not_sure no_idea unsure unknown can't_say cannot_say can't_tell cannot_tell couldn't_tell
    couldn't_say don't_recall don't_remember can't_recall can't_remember can't_find cannot_find couldn't_find unable_to
    could_not_find didn't_find can't_see cannot_see don't_see do_not_see can_see_no i_see_no i_found_no i_find_no
    i_don't_have i_do_not_have i_have_no i've_no i've_got_no i've_nothing i_have_nothing i've_got_nothing no_record*
    no_information no_info no_mention no_note* no_detail* no_data no_memor* no_relevant no_specific not_mentioned
    not_specified not_stated not_recorded not_provided not_provide not_contain not_mention not_specify not_available
    nothing_on nothing_about nothing_in nothing_i nothing_saved nothing_stored nothing_recorded nothing_here on_file
    not_which not_where not_when not_who not_what not_how i_only_have i_only_know all_i_have all_i_know no_clue
    is_unavailable are_unavailable trouble_reaching trouble_accessing none_that_i that_i_know_of not_that_i haven't_told
    never_told haven't_mentioned never_mentioned haven't_said didn't_tell not_aware remind_me can't_confirm
    cannot_confirm can't_answer can't_access can't_reach can't_check i_haven't_got i_can't i_cannot i_couldn't
    not_on_record not_seeing
    """,
    courtesies="""
    hi hello hey dear thanks thank_you sorry i'm_sorry i_am_sorry apologies good_morning good_afternoon good_evening
    glad happy welcome you're_welcome let_me_know hope_this hope_that i_hope great_question good_question cheers
    best_regards kind_regards of_course
    """,
    apologies="sorry apolog* i'm_afraid unfortunately",
    knowledge="""
    record records recorded noted notes information info memory memories saved stored logged recollection given
    specified mentioned stated provided
    """,
    reports="""
    told_me told_us tells_me tells_us telling_me telling_us tell_me_that i_was_told we_were_told i_was_promised
    we_were_promised said says saying claimed claims claiming promised promising assured insisted insists quoted thinks
    """,
    knowing="know have find see tell told say recall remember catch able access reach check guess aware heard",
    arithmetic="""
    half quarter quarters 3rd_of a_3rd a_5th a_10th double doubled triple dozen plus minus another apiece split shy_of
    short_of
    """,
    periods="minute | hour hourly | day daily night | week weekly | month monthly | year yearly annual annually annum",
    upper_bounds="at_most max maximum no_more_than not_more_than up_to tops capped",
    lower_bounds="at_least minimum no_less_than no_fewer_than",
    commands="write tell_me give_me show_me find_me make_me draft help_me translate summarise summarize explain",
    stamps="as_of as_at",
    conditions="if_i if_we",
    directions="""
    out back return outbound inbound before after until from first second last next previous start* end* begin* finish*
    open* clos* arriv* depart* up down
    """,
    assents="""
    yes yeah yep yup correct right exactly perfect agreed indeed sure ok okay great confirmed absolutely definitely
    sounds_good go_ahead do_that do_it let's love_it that's_it that_works good_idea spot_on deal please_do fine
    """,
    distinctions="different other another second separate two not_the not_my not_our he's_not she's_not isn't",
    namesakes="""
    not_the_same no_relation not_related unrelated namesake same_name same_surname same_first_name share_a_name
    share_a_surname share_the_name confuse confused_with confusing mix_them mix_the mixed_up two_separate two_different
    different_person different_people different_compan* different_one different_man different_woman different_guy
    nothing_to_do_with no_connection not_connected separate_compan* also_called also_named someone_else
    """,
    months="""
    january jan | february feb | march mar | april apr | may | june jun | july jul | august aug |
    september sep sept | october oct | november nov | december dec
    """,
    weekdays="""
    monday mondays | tuesday tuesdays tue tues | wednesday wednesdays weds | thursday thursdays thu thurs |
    friday fridays fri | saturday saturdays | sunday sundays
    """,
    day_offsets="""
    day_before_yesterday | yesterday last_night | today tonight this_morning this_afternoon this_evening |
    tomorrow | day_after_tomorrow
    """,
    relative_times="next last ago this coming recently end_of since_then from_now in_a week month year weekend",
    units="""
    s sec secs second seconds | ms millisecond milliseconds | min mins minute minutes | h hr hrs hour hours hourly |
    d day days night nights | wk wks week weeks weekly | mo mths month months monthly | yr yrs year years |
    decade decades |
    fortnight fortnights | mm millimetre millimetres millimeter millimeters | in inch inches | ft foot feet |
    cm centimetre centimetres centimeter centimeters | m metre metres meter meters | mi mile miles |
    km kilometre kilometres kilometer kilometers | mg milligram milligrams | g gram grams | oz ounce ounces |
    kg kilo kilos kilogram kilograms | lb lbs | stone | tonne tonnes ton tons | ml millilitre millilitres |
    l litre litres liter liters | pint pints | kb kilobytes | mb megabytes | gb gigabyte gigabytes gigs |
    tb terabyte terabytes | % percent | ° degree degrees celsius | °f fahrenheit |
    $ dollar dollars usd bucks | £ pound pounds quid gbp | € euro euros eur | ¥ yen yuan
    """,
    numbers="2 twice couple pair | 3 thrice | 12 dozen | 1000 grand",
)
