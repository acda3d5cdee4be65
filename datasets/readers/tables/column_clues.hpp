// What a column's name, or its values, say about its purpose.
#pragma once

#include <milgrad/datasets/readers/tables/columns.hpp>

namespace milgrad::app {

// The usual names, as `plain_name` spells them. An earlier list wins; two in one list are ambiguous.
using Ranks = std::vector<std::string_view>;
/// `names_a_patient` knows more.
constexpr std::string_view first_patient_names =
    "caseid case caseno casenumber patientid patient patientno patientnr patientnumber mrn subjectid subject "
    "donorid donor";
inline const Ranks bag_names = {
    "bag bagid bagname bagids", "slideid slide slidename wsi moleculename molecule moleculeid",
    "scanid scan seriesid imageid image sampleid sample filename file", first_patient_names, "id name"};
inline const Ranks label_names = {"baglabel slidelabel baglabels",
                                  "label labels class target diagnosis outcome category"};
inline const Ranks time_names = {"time survivaltime", "ostime osmonths osdays survivalmonths survivaldays"};
inline const Ranks event_names = {"event", "osevent osstatus"};

constexpr std::string_view endpoint_names = "os pfs dfs dss dfi pfi rfs efs css dmfs";
constexpr std::string_view time_words = "time months month days day years year", event_words = "event status";
constexpr std::string_view site_words =
    "site sites center centre hospital clinic institution institute scanner batch lab laboratory tss cohort "
    "source provider country vendor manufacturer device";

bool is_among(const std::string& name, const Ranks& ranks);
/// A word for a person, with words for an id around it: case_submitter_id, bcr_patient_barcode, pid.
bool names_a_patient(const std::string& name);
/// A patient, or a part of one that several bags may come from: block, specimen_id, accession.
bool names_a_specimen(const std::string& name);
/// Any hint will do: it is for a column that the user gave as the group.
bool names_a_site(const std::string& name);
/// "pfs" from PFS_MONTHS and from pfs.status; nothing from `time` or `event`.
std::string endpoint_of(const std::string& name);
/// A time or an event of follow-up. Beside a survival time, `relapse` is one; beside a class it may be
/// history.
bool names_an_endpoint(const std::string& name, Outcome outcome);
std::string other_endpoint_text(const std::string& name);
bool names_an_id_or_label(const std::string& name);

/// These take a value for each bag.
bool is_split(const std::string& name, const std::vector<std::string>& values);
bool is_site(const std::string& name, const std::vector<std::string>& values);
bool names_a_split(const std::string& name);

/// It counts the rows, or each bag's rows, and is not named like its neighbour, as f1 is like f2.
bool is_row_index(const TextTable& table, const Columns& columns, Index column);
bool is_blank(const TextTable& table, const Columns& columns, Index column);
/// One of its words, if most of its first rows are words. A stray word is a fault of that cell alone.
std::string_view typical_word(const TextTable& table, const Columns& columns, Index column);

}  // namespace milgrad::app
