# The tables that gazecap knows, in the order in which they are tried. settings/trackers.py explains the keys.
# A name means the column that has just that name, or else the only one that does without case and punctuation.
# `*` stands for any ending.

- name: SMI samples
  time: Time
  time_unit: us
  eyes:
    - {x: "L POR X [px]", y: "L POR Y [px]", event: L Event Info}
    - {x: "R POR X [px]", y: "R POR Y [px]", event: R Event Info}
    - {x: "B POR X [px]", y: "B POR Y [px]", event: B Event Info}
  trial: [Trial]
  stimulus: Stimulus
  samples: {Type: SMP}
  message_after: [Trial, Type]

# The glasses have a point of regard for both eyes together, beside those of the single eyes or the scene video's time.
- name: SMI BeGaze, from glasses
  needs: [["Video Time [h:m:s:ms]", "Point of Regard Right X [px]", "Point of Regard Left X [px]"]]
  <<: &begaze
    time: RecordingTime
    both_eyes: {x: "Point of Regard Binocular X [px]", y: "Point of Regard Binocular Y [px]"}
    event: [Category Binocular, Category]
    participant: Participant
    trial: [Trial]
    stimulus: Stimulus
    samples: {Category Group: Eye}
    message: [Annotation Name, Content]
    area_labels:
      - {area: AOI Name Left, x: "Point of Regard Left X [px]"}
      - {area: AOI Name Right, x: "Point of Regard Right X [px]"}
      - {area: AOI Name Binocular, is_mean: true}
    no_area: [White Space]
  refusal: >-
    it is from SMI's glasses, whose positions are pixels of the scene camera, which moves with the head; export it
    with AOI Name Binocular, and set study.boxes to tracker. If they are pixels of a picture, describe its columns
    under `trackers` in params.yaml

- name: SMI BeGaze
  <<: *begaze
  eyes:
    - {x: "Point of Regard Left X [px]", y: "Point of Regard Left Y [px]", event: Category Left}
    - {x: "Point of Regard Right X [px]", y: "Point of Regard Right Y [px]", event: Category Right}

# These two have Tobii Studio's column names, but here a validity of 1 is good and 0 is lost.
- name: PyGaze (Tobii)
  needs: [Event, [PupilValidityLeft, PupilValidityRight, PupilSizeLeft, PupilSizeRight]]
  time: TimeStamp
  time_unit: ms
  eyes: &studio
    - {x: GazePointXLeft, y: GazePointYLeft, valid: ValidityLeft}
    - {x: GazePointXRight, y: GazePointYRight, valid: ValidityRight}
  message: [Event]
  trial_start: start_trial
  live: true

# Its positions are in the units of PsychoPy's window. Each session ends with its events.
- name: psychopy_tobii_infant
  needs: [[PupilValidityLeft, PupilValidityRight, PupilSizeLeft, PupilSizeRight]]
  time: TimeStamp
  time_unit: ms
  eyes: *studio
  origin: centre
  any_units: true
  message_after: TimeStamp
  trial_start: Session Start
  live: true

# From a validity of 2 up, Studio does not know which eye it saw. Its own fixation points are relative to the media,
# so each fixation lies at the median of its samples.
- name: Tobii Studio 2
  needs: [[FixationIndex, StimuliName, DateTimeStamp, CamXLeft, CamXRight, Number, PupilLeft, PupilRight]]
  time: ["MicroSecondTimestamp [us]", "Timestamp [ms]"]
  eyes: *studio
  valid_range: [0, 1]
  fixations: {id: FixationIndex}
  stimulus: StimuliName
  message: [Event, Descriptor]

# With only the columns that those two share, a lost eye shows by its position or by a validity of 2 or more.
- name: Tobii, without further columns
  time: ["MicroSecondTimestamp [us]", "Timestamp [ms]"]
  eyes: *studio
  valid_range: [0, 1]
  message: [Event]

- name: Tobii Studio 3
  time: RecordingTimestamp
  time_unit: ms
  eyes:
    - {x: GazePointLeftX (ADCSpx), y: GazePointLeftY (ADCSpx), valid: ValidityLeft}
    - {x: GazePointRightX (ADCSpx), y: GazePointRightY (ADCSpx), valid: ValidityRight}
  both_eyes: {x: GazePointX (ADCSpx), y: GazePointY (ADCSpx)}
  valid_range: [0, 1]
  event: GazeEventType
  fixations: {id: FixationIndex}
  participant: ParticipantName
  trial: [RecordingName]
  stimulus: MediaName
  resolution: [RecordingResolution]
  message: [StudioEvent, StudioEventData, ExternalEventValue]

- name: Tobii Pro Lab
  time: Recording timestamp
  eyes:
    - {x: [Gaze point X, "Gaze point X [DACS px]"], y: [Gaze point Y, "Gaze point Y [DACS px]"]}
  both_eyes:
    x: [Gaze point left X, Gaze point right X, "Gaze point left X [DACS px]", "Gaze point right X [DACS px]"]
    y: [Gaze point left Y, Gaze point right Y, "Gaze point left Y [DACS px]", "Gaze point right Y [DACS px]"]
  event: Eye movement type
  fixations:
    id: Eye movement type index
    x: [Fixation point X, "Fixation point X [DACS px]"]
    y: [Fixation point Y, "Fixation point Y [DACS px]"]
  participant: Participant name
  trial: [Recording name]
  stimulus: [Presented Stimulus name, Presented Media name]
  samples: {Sensor: Eye Tracker}
  message: [Event, Event value]
  area_hits: 'AOI hit \[(.+)\]'
  lost_event: EyesNotFound
  resolution:
    - [Recording resolution width, "Recording resolution width [px]"]
    - [Recording resolution height, "Recording resolution height [px]"]

- name: Tobii Pro Lab, relative to the media
  time: Recording timestamp
  eyes:
    - x: [Gaze point X (MCS px), Gaze point X (MCS norm), Gaze point left X (MCS norm), Gaze point right X (MCS norm)]
      y: [Gaze point Y (MCS px), Gaze point Y (MCS norm), Gaze point left Y (MCS norm), Gaze point right Y (MCS norm)]
  refusal: its MCS positions count from the media or the scene camera, and not from the screen; export the gaze points in DACS px

- name: Tobii Pro SDK
  time: [device_time_stamp, system_time_stamp]
  time_unit: us
  eyes:
    - {x: &left left_gaze_point_on_display_area, y: *left, valid: left_gaze_point_validity}
    - {x: &right right_gaze_point_on_display_area, y: *right, valid: right_gaze_point_validity}
  position: shares
  live: true

# The file of fixations has the same columns, but only the last row of each fixation.
- name: Gazepoint
  time: [TIME(*, TIME]
  time_unit: s
  eyes: [{x: BPOGX, y: BPOGY, valid: BPOGV}]
  both_eyes: {x: FPOGX, y: FPOGY}
  position: shares
  fixations: {id: FPOGID, start: FPOGS, duration: FPOGD, duration_unit: s, x: FPOGX, y: FPOGY, valid: FPOGV}
  trial: [[MEDIA_NAME, MEDIA_ID]]
  showing: MEDIA_ID
  message: [USER]

- name: EyeLink Data Viewer fixation report
  time_unit: ms
  fixations:
    start: CURRENT_FIX_START
    end: CURRENT_FIX_END
    duration: CURRENT_FIX_DURATION
    duration_unit: ms
    x: CURRENT_FIX_X
    y: CURRENT_FIX_Y
  <<: &viewer
    participant: [RECORDING_SESSION_LABEL, DATA_FILE]
    trial: [[TRIAL_INDEX, TRIAL_LABEL]]
    variables: "(?!(current|next|previous|sample|resolution|video|ip|eye)_|(left|right|average)_(gaze|pupil|in|fix|saccade|velocity|acceleration|interest)_).*"
  area_labels: [{area: CURRENT_FIX_INTEREST_AREA_LABEL}]
  restarts: true

- name: EyeLink Data Viewer sample report
  time: TIMESTAMP
  time_unit: ms
  whole_ms: true
  needs: [[RECORDING_SESSION_LABEL, TRIAL_INDEX, TRIAL_LABEL, SAMPLE_INDEX, SAMPLE_MESSAGE, LEFT_IN_BLINK, RIGHT_IN_BLINK]]
  eyes:
    - {x: LEFT_GAZE_X, y: LEFT_GAZE_Y, in_saccade: LEFT_IN_SACCADE, in_blink: LEFT_IN_BLINK}
    - {x: RIGHT_GAZE_X, y: RIGHT_GAZE_Y, in_saccade: RIGHT_IN_SACCADE, in_blink: RIGHT_IN_BLINK}
  both_eyes: {x: AVERAGE_GAZE_X, y: AVERAGE_GAZE_Y, in_saccade: AVERAGE_IN_SACCADE, in_blink: AVERAGE_IN_BLINK}
  <<: *viewer
  message: [SAMPLE_MESSAGE]
  message_separator: ;
  area_labels: &viewer_labels
    - {area: LEFT_INTEREST_AREA_LABEL, blink: LEFT_IN_BLINK, x: LEFT_GAZE_X}
    - {area: RIGHT_INTEREST_AREA_LABEL, blink: RIGHT_IN_BLINK, x: RIGHT_GAZE_X}
    - {area: AVERAGE_INTEREST_AREA_LABEL, blink: AVERAGE_IN_BLINK, x: AVERAGE_GAZE_X, is_mean: true}

# Its positions are in the units of PsychoPy's window. A status of 20 is a lost left eye, and one of 2 a lost right eye.
- name: PsychoPy's ioHub
  needs: [[device_time, logged_time, confidence_interval, filter_id]]
  time: [time, logged_time]
  time_unit: s
  eyes:
    - {x: left_gaze_x, y: left_gaze_y, valid: status, invalid: [20, 22]}
    - {x: right_gaze_x, y: right_gaze_y, valid: status, invalid: [2, 22]}
  both_eyes: {x: gaze_x, y: gaze_y, valid: status, invalid: [2, 20, 22]}
  origin: centre
  lost: [0]
  any_units: true
  trial: [session_id, TRIAL_INDEX]

# The normalised positions are shares of Gorilla's stage, which has the same layout in every participant's window.
- name: Gorilla Task Builder 1
  time: time_elapsed
  eyes: [{x: x_pred_normalised, y: y_pred_normalised, valid: face_conf}]
  trial: [spreadsheet_row]
  zones: {name: zone_name, x: zone_x_normalised, y: zone_y_normalised, width: zone_width_normalised, height: zone_height_normalised, skip: &stage [screen, gorilla, stage], onset_rows: &onset [new collection screen, zone]}
  participant: [participant_id, Participant Private ID]
  showing: screen_index
  <<: &gorilla
    time_unit: ms
    from_zero: true
    stamp: time_stamp
    by_hand: true
    valid_range: [0.5, 1]
    position: shares
    origin: bottom-left
    samples: {type: prediction}
    variables: "(?!zone|[xy].pred|predicted|convergence|face|type$|time.?stamp).*"

- name: Gorilla Task Builder 2
  time: Elapsed
  eyes: [{x: Predicted Gaze X Normalised, y: Predicted Gaze Y Normalised}]
  trial: [Trial Number]
  showing: [Screen Index, Screen Counter, Screen]
  zones: {name: Zone Name, x: Zone X Normalised, y: Zone Y Normalised, width: Zone W Normalised, height: Zone H Normalised, y_is: most, skip: *stage, onset_rows: *onset}
  participant: [Participant Private ID, Participant Public ID]
  <<: *gorilla

# Pupil Cloud's exports: mapped to a surface that is the screen, mapped to a reference image, or not mapped.
- name: Pupil Neon gaze on a surface
  <<: &neon_gaze
    time: "timestamp [ns]"
    fixations: {id: fixation id}
    trial: [recording id]
    showing: section id
    valid_range: [-1, -1]  # so a row with any blink id is lost
  eyes: [{x: "gaze position on surface x [normalized]", y: "gaze position on surface y [normalized]", valid: blink id}]
  position: shares

- name: Pupil Neon gaze in a reference image
  <<: *neon_gaze
  eyes: [{x: "gaze position in reference image x [px]", y: "gaze position in reference image y [px]", valid: blink id}]
  on_picture: true

- name: Pupil Neon gaze
  <<: *neon_gaze
  needs: [recording id]
  eyes: [{x: "gaze x [px]", y: "gaze y [px]"}]
  refusal: &scene_camera its positions are pixels of the scene camera, which moves with the head; export it from the Marker Mapper or the Reference Image Mapper

- name: Pupil Neon fixations on a surface
  <<: &neon_fixations
    fixations: {start: "start timestamp [ns]", end: "end timestamp [ns]"}
    trial: [recording id]
    showing: section id
    from_first: true
  eyes: [{x: "fixation x [normalized]", y: "fixation y [normalized]"}]
  position: shares

- name: Pupil Neon fixations in a reference image
  <<: *neon_fixations
  needs: [fixation detected in reference image]
  eyes: &neon_pixels [{x: "fixation x [px]", y: "fixation y [px]"}]
  on_picture: true

- name: Pupil Neon fixations
  <<: *neon_fixations
  eyes: *neon_pixels
  refusal: *scene_camera

# A fixation has a row for each video frame.
- name: Pupil Core fixations on a surface
  needs: [on_surf]
  time_unit: s
  fixations: {id: fixation_id, start: start_timestamp, duration: duration, duration_unit: ms, x: norm_pos_x, y: norm_pos_y}
  position: shares
  origin: bottom-left
  from_first: true
  frame: world_index
  frame_time: world_timestamp

- name: Pupil Core gaze on a surface
  needs: [on_surf]
  time: gaze_timestamp
  time_unit: s
  eyes: [{x: x_norm, y: y_norm, valid: confidence}]
  valid_range: [0.6, 1]
  position: shares
  origin: bottom-left
  unordered: true

- name: a table of fixations
  fixations:
    start: [start, start_time, onset, time, timestamp, t]
    end: [end, end_time, offset]
    duration: duration
  <<: &plain
    eyes:
      - x: [x, x px, gaze x, gaze x px, fixation x, fixation x px, pos x, pos x px, x pos, x pos px, x coordinate, x coordinate px]
        y: [y, y px, gaze y, gaze y px, fixation y, fixation y px, pos y, pos y px, y pos, y pos px, y coordinate, y coordinate px]
    lost: [0, -1, -999, -9999, 9999, -32768]
    event: [event, event_type, label]
    area_labels: [{area: &area [area, aoi, roi, area_name, aoi_name, aoi_label, area_of_interest, interest_area, interest_area_label, look]}]
    <<: &by_hand
      participant: [participant, participant_id, participant_name, participant_number, subject, subject_id, subject_nr, subject_number, subj, sub, pp, pid, prolific_pid, run_id, administration_id, RECORDING_SESSION_LABEL]
      trial: [[trial, trial_id, trial_number, trial_nr, trial_num, trial_index]]
      message: [[message, stimulus, image]]
      variables: .*
      by_hand: true

- name: a table of samples
  time: [time, timestamp, t]
  <<: *plain

- name: a table of samples, timed from a word's onset
  time: t_norm
  from_zero: true
  from_word: true
  <<: *plain

- name: a table of fixations of two eyes
  fixations: {start: [start, start_time, onset], end: [end, end_time, offset], duration: duration}
  <<: &two
    <<: *plain
    eyes:
      - {x: [left x, x left, left x px, x left px], y: [left y, y left, left y px, y left px]}
      - {x: [right x, x right, right x px, x right px], y: [right y, y right, right y px, y right px]}

- name: a table of samples of two eyes
  time: [time, timestamp, t]
  <<: *two

# Gaze that is coded by area. area_columns.py finds the columns of single areas.
- name: a table of looks at areas
  fixations: {start: [start, start_time, onset], end: [end, end_time, offset], duration: duration}
  <<: &coded
    <<: *by_hand
    area: *area
    area_labels: *viewer_labels
    track_loss: [track_loss, lost, missing, blink, RIGHT_IN_BLINK, LEFT_IN_BLINK]

- name: a table of areas, timed from each trial's onset
  time: [time_from_trial_onset, time_in_trial, trial_time]
  from_zero: true
  <<: *coded

# Peekbank's
- name: a table of areas, timed from a word's onset
  time: t_norm
  from_zero: true
  from_word: true
  <<: *coded

- name: a table of areas
  time: [time, timestamp, t]
  <<: *coded
