//! What is known of the commonest segments with no definition at hand: which start groups, and names for their values.

use super::address::Address;
use crate::map::Standard;

/// Each tag that starts a group, and the tags that the group usually holds, in their usual order.
const EDIFACT_GROUPS: &[(&str, &str)] = &[
    (
        "LIN",
        "PIA IMD MEA QTY PCD ALI DTM MOA GIN GIR QVR DOC PAI FTX DLM HAN CCI PAT PYT PRI RFF PAC PCI LOC TAX NAD ALC TDT TOD EQD SCC RCS STG SGP DGS CUX INV",
    ),
    ("CPS", "FTX QVR PAC LIN"),
    ("NAD", "LOC FII RFF DOC CTA"),
    ("RFF", "DTM"),
    ("CTA", "COM"),
    ("TAX", "MOA LOC"),
    ("CUX", "DTM"),
    ("PAT", "DTM PCD MOA"),
    ("PYT", "DTM PCD MOA"),
    ("TDT", "LOC"),
    ("TOD", "LOC"),
    ("PAC", "MEA QTY HAN PCI"),
    ("PCI", "RFF DTM GIR GIN"),
    ("ALC", "ALI DTM QTY PCD MOA RTE TAX"),
    ("PRI", "CUX APR RNG DTM"),
    ("SCC", "FTX RFF QTY DTM"),
    ("EQD", "HAN MEA SEL EQA FTX"),
    ("CCI", "CAV MEA"),
];

const X12_GROUPS: &[(&str, &str)] = &[
    (
        "HL",
        "LIN SN1 SLN PRF PO4 PID MEA PWK PKG TD1 TD5 TD3 TD4 REF PER MAN DTM FOB PAL N1 SAC CUR PRV SBR PAT NM1 CLM TRN STC EQ EB",
    ),
    (
        "PO1",
        "LIN SI CUR PO3 CTP MEA PID PWK PKG PO4 REF PER SAC IT8 CSH ITD DIS INC TAX FOB SDQ DTM TD1 TD5 TD3 TD4 MAN MSG TXI QTY SCH ACK AMT N9 N1 SLN",
    ),
    ("POC", "LIN CUR PO3 CTP MEA PID PWK PKG PO4 REF PER SAC ITD FOB SDQ DTM TD5 QTY SCH ACK N9 N1 SLN"),
    ("IT1", "CRC QTY CUR IT3 TXI CTP PAM MEA PID PWK PKG PO4 ITD REF PER SDQ DTM CAD SAC SLN N1"),
    ("N1", "N2 N3 N4 REF PER"),
    ("NM1", "PRV N2 N3 N4 DMG REF PER"),
    ("N9", "DTM MSG MTX"),
    ("SAC", "TXI"),
    ("CLM", "DTP CL1 PWK CN1 AMT REF K3 NTE CR1 CRC HI HCP NM1 SBR OI LX"),
    ("LX", "TS3 TS2 CLP SV1 SV2 SV3 PWK DTP REF AMT NTE LIN CTP NM1 SVD CAS"),
    ("CLP", "CAS NM1 MIA MOA REF DTM PER AMT QTY SVC"),
    ("SVC", "DTM CAS REF AMT QTY LQ"),
    ("AK2", "AK3 AK5 IK3 IK5"),
    ("AK3", "AK4"),
    ("IK3", "CTX IK4"),
];

/// Tags that come before or after a message's groups, and never in one.
const OUTSIDE_GROUPS: [&str; 7] = ["BGM", "UNS", "CNT", "CTT", "TDS", "PLB", "AK9"];

/// Each value is `path=name`, with `#` after a number.
const EDIFACT_NAMES: &[(&str, &str)] = &[
    (
        "UNB",
        "1.1=charset 1.2=syntax_version 2.1=sender 2.2=sender_kind 3.1=recipient 3.2=recipient_kind 4.1=day 4.2=time_of_day 5=reference",
    ),
    ("UNG", "1=message_type 2.1=sender 3.1=recipient 4.1=day 4.2=time_of_day 5=reference"),
    ("UNH", "1=reference 2.1=message_type 2.2=version 2.3=release 2.4=agency 2.5=subset"),
    ("BGM", "1.1=document_kind 2.1=document_number 3=purpose"),
    ("DTM", "1.1=qualifier 1.2=value 1.3=spelling"),
    ("RFF", "1.1=qualifier 1.2=reference"),
    ("NAD", "1=role 2.1=party_id 2.3=id_agency 4.1=name 5.1=street 6=city 8=postcode 9=country"),
    ("CTA", "1=role 2.2=name"),
    ("COM", "1.1=address 1.2=channel"),
    ("CUX", "1.1=qualifier 1.2=currency"),
    ("FTX", "1=subject 4.1=text"),
    ("LIN", "1=line 3.1=item 3.2=item_kind"),
    ("PIA", "1=qualifier 2.1=item 2.2=item_kind"),
    ("IMD", "1=kind 3.4=description"),
    ("QTY", "1.1=qualifier 1.2=quantity# 1.3=unit"),
    ("MOA", "1.1=qualifier 1.2=amount# 1.3=currency"),
    ("PRI", "1.1=qualifier 1.2=price# 1.5=price_basis# 1.6=unit"),
    ("PCD", "1.1=qualifier 1.2=percentage#"),
    ("TAX", "1=qualifier 2.1=tax_kind 5.4=rate# 6=category"),
    ("LOC", "1=qualifier 2.1=place"),
    ("CNT", "1.1=qualifier 1.2=total#"),
    ("CPS", "1=level 2=parent_level"),
    ("PAC", "1=packages#"),
    ("UNS", "1=section"),
];

const X12_NAMES: &[(&str, &str)] = &[
    (
        "ISA",
        "5=sender_kind 6=sender 7=recipient_kind 8=recipient 9=day 10=time_of_day 12=version 13=control_number 15=usage",
    ),
    ("GS", "1=group_kind 2=sender 3=recipient 4=day 5=time_of_day 6=control_number 7=agency 8=version"),
    ("ST", "1=message_type 2=control_number"),
    ("BEG", "1=purpose 2=order_kind 3=order_number 5=order_date"),
    ("BIG", "1=invoice_date 2=invoice_number 3=order_date 4=order_number"),
    ("BSN", "1=purpose 2=shipment_id 3=day 4=time_of_day"),
    ("REF", "1=qualifier 2=reference"),
    ("DTM", "1=qualifier 2=day"),
    ("DTP", "1=qualifier 2=spelling 3=value"),
    ("N1", "1=role 2=name 3=id_kind 4=party_id"),
    ("NM1", "1=role 3=name 4=first_name 8=id_kind 9=party_id"),
    ("N3", "1=street"),
    ("N4", "1=city 2=state 3=postcode 4=country"),
    ("PER", "1=role 2=name"),
    ("PO1", "1=line 2=quantity# 3=unit 4=price# 6=item_kind 7=item"),
    ("IT1", "1=line 2=quantity# 3=unit 4=price# 6=item_kind 7=item"),
    ("LIN", "1=line 2=item_kind 3=item"),
    ("SN1", "2=quantity# 3=unit"),
    ("PID", "1=kind 5=description"),
    ("PRF", "1=order_number"),
    ("HL", "1=level 2=parent_level 3=level_kind"),
    ("AMT", "1=qualifier 2=amount#"),
    ("TDS", "1=total_in_cents#"),
    ("CTT", "1=lines# 2=hash_total#"),
    ("BPR", "2=amount#"),
    ("CLM", "1=claim 2=amount#"),
    ("CLP", "1=claim 3=charged# 4=paid#"),
];

pub fn groups(standard: Standard) -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    let groups = if standard == Standard::Edifact { EDIFACT_GROUPS } else { X12_GROUPS };
    groups.iter().map(|(first, members)| (*first, members.split(' ')))
}

/// The usual position of `tag` in the group that `first` starts.
pub(super) fn rank(standard: Standard, first: &str, tag: &str) -> Option<usize> {
    groups(standard).find(|(known, _)| *known == first)?.1.position(|member| member == tag)
}

/// Whether `tag`, which starts a group elsewhere, is a lone segment in the group that `first` starts.
pub(super) fn is_lone_in(first: &str, tag: &str) -> bool {
    [("CLP", "NM1"), ("PCI", "RFF"), ("SCC", "RFF"), ("PRI", "CUX")].contains(&(first, tag))
}

pub fn is_outside_groups(tag: &str) -> bool {
    OUTSIDE_GROUPS.contains(&tag)
}

/// The segment's named values: each one's path, its name, and whether it is a number.
pub fn names(standard: Standard, tag: &str) -> impl Iterator<Item = (&'static str, &'static str, bool)> {
    let names = if standard == Standard::Edifact { EDIFACT_NAMES } else { X12_NAMES };
    let values = names.iter().find(|(known, _)| *known == tag).map_or("", |(_, values)| values).split(' ');
    values
        .filter_map(|value| value.split_once('='))
        .map(|(path, name)| (path, name.trim_end_matches('#'), name.ends_with('#')))
}

pub(super) fn name_at(standard: Standard, tag: &str, address: Address) -> Option<(&'static str, &'static str, bool)> {
    names(standard, tag).find(|(path, ..)| Address::parse(path) == Some(address))
}

/// Any other segment may repeat in a later file, however often the sample has it.
pub(super) fn comes_once(tag: &str) -> bool {
    ["BGM", "UNS", "BEG", "BIG", "BSN", "BHT", "BPR", "CTT", "TDS", "AK1", "AK9", "N4", "SN1", "PRF"].contains(&tag)
}
