# The tables that gazecap knows, in the order in which they are tried. settings/trackers.py explains the keys.
# Names are compared without case and punctuation, and `*` stands for any ending.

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

- name: SMI BeGaze
  time: RecordingTime
  eyes:
    - {x: "Point of Regard Left X [px]", y: "Point of Regard Left Y [px]", event: Category Left}
    - {x: "Point of Regard Right X [px]", y: "Point of Regard Right Y [px]", event: Category Right}
  both_eyes: {x: "Point of Regard Binocular X [px]", y: "Point of Regard Binocular Y [px]"}
  event: [Category Binocular, Category]
  trial: [Participant, Trial]
  stimulus: Stimulus
  samples: {Category Group: Eye}
  message: [Annotation Name, Content]

# It has Tobii Studio's column names, but here a validity of 1 is good and 0 is lost.
- name: PyGaze (Tobii)
  needs: [[PupilValidityLeft, PupilValidityRight, PupilSizeLeft, PupilSizeRight]]
  time: TimeStamp
  time_unit: ms
  eyes: &studio
    - {x: GazePointXLeft, y: GazePointYLeft, valid: ValidityLeft}
    - {x: GazePointXRight, y: GazePointYRight, valid: ValidityRight}
  message: [Event]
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
  trial: [ParticipantName, RecordingName]
  stimulus: MediaName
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
  trial: [Participant name, Recording name]
  stimulus: [Presented Stimulus name, Presented Media name]
  samples: {Sensor: Eye Tracker}
  message: [Event, Event value]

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
  trial: [RECORDING_SESSION_LABEL, [TRIAL_INDEX, TRIAL_LABEL]]
  restarts: true

# A fixation has a row for each video frame.
- name: Pupil Core fixations on a surface
  needs: [on_surf]
  time_unit: s
  fixations: {id: fixation_id, start: start_timestamp, duration: duration, duration_unit: ms, x: norm_pos_x, y: norm_pos_y}
  position: shares
  origin: bottom-left
  from_first: true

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
    trial: [[trial, trial_id]]
    message: [[message, stimulus, image]]
    by_hand: true

- name: a table of samples
  time: [time, timestamp, t]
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
