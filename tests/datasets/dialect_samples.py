"""A made-up file in each dialect, and what must come of it."""

from typing import NamedTuple

EA = "http://example.org/id/measures"
GUID = "0a1b2c3d-1111-2222-3333-444455556666"


class Sample(NamedTuple):
    """`readings` are those of the hours from 10:00 on 14 July 2021, in the zone `offset`."""

    text: str
    readings: dict[str, list[float | None]]
    offset: str = ""
    note: str = ""


SAMPLES = {
    "Water Quality Portal": Sample(
        """
        AnalysisStartDate,ActivityTypeCode,ActivityStartDate,ActivityStartTime/Time,ActivityStartTime/TimeZoneCode,ActivityDepthHeightMeasure/MeasureUnitCode,CharacteristicName,ResultSampleFractionText,ResultMeasureValue,ResultMeasure/MeasureUnitCode,ResultStatusIdentifier
        2021-08-01,Field,2021-07-14,10:00:00,CDT,m,Specific conductance,,0.41,mS/cm,Final
        2021-08-02,Field,2021-07-14,11:00:00,CDT,m,Specific conductance,Total,420,uS/cm @25C,Final
        2021-08-03,Field Blank,2021-07-14,11:00:00,CDT,m,Specific conductance,,2,uS/cm,Final
        2021-08-04,Field,2021-07-14,10:00:00,CDT,m,Dissolved oxygen (DO),,8.5,mg/l,Final
        2021-08-05,Field,2021-07-14,10:00:00,CDT,m,Dissolved oxygen (DO),,21,%,Final
        2021-08-06,Field,2021-07-14,11:00:00,CDT,m,Dissolved oxygen (DO),,1.5,mg/l,Rejected
        2021-08-07,Field,2021-07-14,10:00:00,CDT,m,Phosphorus,Total,0.3,mg/l,Final
        2021-08-08,Field,2021-07-14,11:00:00,CDT,m,Phosphorus,Total,400,ug/l,Final
        2021-08-09,Field,2021-07-14,11:00:00,CDT,m,Phosphorus,Total,0.4,mg/l,Final
        2021-08-10,Field,2021-07-14,10:00:00,CDT,m,Phosphorus,Dissolved,0.1,mg/l,Final
        """,
        {
            "conductivity": [410, 420],
            "dissolved_oxygen": [8.5, None],
            "Phosphorus Total (mg/l)": [0.3, 0.4],
        },
        "-05:00",
    ),
    "Water Quality Portal: WQX 3.0": Sample(
        """
        Location_Identifier,Activity_StartDate,Activity_StartTime,Activity_StartTimeZone,Result_Characteristic,Result_Measure,Result_MeasureUnit,DetectionLimit_MeasureUnitA
        W-1,2021-07-14,10:00:00,MST,"Temperature, water",59,deg F,
        W-1,2021-07-14,11:00:00,MST,"TEMPERATURE, WATER",16,deg C,
        W-1,2021-07-14,10:00:00,MST,"Temperature, air",30,deg C,
        W-1,2021-07-14,11:00:00,MST,pH,7.2,standard units,
        """,
        {"temperature": [15, 16], "air_temperature": [30, None], "ph": [None, 7.2]},
        "-07:00",
    ),
    "USGS": Sample(
        """
        # retrieved: 2021-08-01 09:00:00 EDT
        agency_cd\tsite_no\tdatetime\ttz_cd\t70011_00011\t70011_00011_cd\t12_63680\t12_63680_cd
        5s\t15s\t20d\t6s\t14n\t10s\t14n\t10s
        USGS\t01234567\t2021-07-14 10:00\tCST\t59\tA:e\t0.5\tA:<
        USGS\t01234567\t2021-07-14 11:00\tCST\t32\tP Eqp\t3.5\tA
        """,
        {"temperature": [15, None], "turbidity": [0.5, 3.5]},
        "-06:00",
        "at their limit: 1",
    ),
    "USGS: from R": Sample(
        """
        site_no,dateTime,X_00010_00011,X_00300_00011,X_00301_00011,X_72137_00011
        01234567,2021-07-14 10:00:00,15,9,88,120
        01234567,2021-07-14 11:00:00,16,8,80,130
        """,
        {"temperature": [15, 16], "dissolved_oxygen": [9, 8]},
        note="'X_72137_00011' is filtered with later readings",
    ),
    "USGS: through a spreadsheet": Sample(
        """
        x,y,parameter_code,statistic_id,time,value,unit_of_measure,approval_status,qualifier
        -91.2,44.1,10,11,2021-07-14 10:00:00+00:00,15,degC,Approved,
        -91.2,44.1,60,11,2021-07-14 10:00:00+00:00,70,ft^3/s,Approved,"['ESTIMATED', 'ICE']"
        -91.2,44.1,60,11,2021-07-14 11:00:00+00:00,900,ft^3/s,Approved,['ICE']
        """,
        {"temperature": [15, None], "flow": [70, None]},
        "+00:00",
    ),
    "NERRS": Sample(
        """
        StationCode,DateTimeStamp,SpCond,F_SpCond,ChlFluor,F_ChlFluor
        abcdewq,07/14/2021 10:00,0.41,<1> [SDO],3.5,<0>
        abcdewq,07/14/2021 11:00,0.02,<-3> [SSM],4.5,<0>
        """,
        {"conductivity": [410, None], "chlorophyll": [3.5, 4.5]},
    ),
    "Environment Agency hydrology": Sample(
        f"""
        measure,dateTime,date,value,completeness,quality
        {EA}/E7A-cond-i-subdaily-mS,2021-07-14T10:00:00,2021-07-14,0.41,,Good
        {EA}/E7A-cond-i-subdaily-mS,2021-07-14T11:00:00,2021-07-14,0,,Missing
        {EA}/{GUID}-flow-i-900-m3s-qualified,2021-07-14T11:00:00,2021-07-14,2.5,,Unchecked
        """,
        {"conductivity": [410, None], "flow": [None, 2.5]},
    ),
    "Environment Agency water quality archive": Sample(
        """
        sample.samplingPoint.notation,sample.sampleDateTime,determinand.label,resultQualifier.notation,result,determinand.unit.label
        AN-1,2021-07-14T10:00:00,Temp Water,,15,cel
        AN-1,2021-07-14T10:00:00,Oxygen Diss,,9,mg/l
        AN-1,2021-07-14T11:00:00,O Diss %sat,,20,%
        AN-1,2021-07-14T11:00:00,Nitrate-N,<,0.2,mg/l
        """,
        {"temperature": [15, None], "dissolved_oxygen": [9, None], "nitrate": [None, 0.2]},
        note="at their limit: 1",
    ),
    "Hub'Eau": Sample(
        """
        code_station;date_prelevement;heure_prelevement;date_analyse;code_parametre;libelle_parametre;resultat;symbole_unite;code_remarque;code_qualification
        04000001;2021-07-14;10:00:00;2021-07-20;1311;Oxygène dissous;9.5;mg(O2)/L;1;1
        04000001;2021-07-14;11:00:00;2021-07-21;1311;Oxygène dissous;1.5;mg(O2)/L;1;2
        04000001;2021-07-14;10:00:00;2021-07-22;1312;Taux de saturation en oxygène;19;%;1;1
        04000001;2021-07-14;11:00:00;2021-07-23;1340;Nitrates;62.004;mg(NO3)/L;1;1
        """,
        {"dissolved_oxygen": [9.5, None], "nitrate": [None, 14.007]},
    ),
    "Hub'Eau: hydrometry": Sample(
        """
        code_site,code_station,grandeur_hydro,date_obs,resultat_obs
        A1,A101,H,2021-07-14T10:00:00Z,1200
        A1,A101,Q,2021-07-14T11:00:00Z,5200
        """,
        {"stage": [1200, None], "flow": [None, 5200]},
        "+00:00",
    ),
    "Hydstra": Sample(
        """
        Time,400001,,400001,
        Date,EC (uS/cm),,Water Temp (C),
        ,Point,Qual,Point,Qual
        10:00:00 14/07/2021,410,130,0,255
        11:00:00 14/07/2021,0,180,16,150
        """,
        {"conductivity": [410, None], "temperature": [None, 16]},
    ),
    "NDBC": Sample(
        """
        #YY  MM DD hh mm WDIR WSPD  ATMP  WTMP   COND
        #yr  mo dy hr mn degT  m/s  degC  degC  mS/cm
        2021 07 14 10 00   99 99.0  21.0  15.0  99.00
        2021 07 14 11 00  999  4.0 999.0 999.0  41.00
        """,
        {
            "temperature": [15, None],
            "conductivity": [None, 41_000],
            "air_temperature": [21, None],
            "wind_speed": [None, 4],
            "WDIR": [99, None],
        },
    ),
    "California DWR": Sample(
        """
        station,parameter,time,value,unit,qaqc_flag_id
        ABC,Fluorescence,2021-07-14 10:00:00,3.5,µg/L,G
        ABC,Fluorescence,2021-07-14 11:00:00,90,µg/L,X
        """,
        {"chlorophyll": [3.5, None]},
    ),
    "Open-Meteo": Sample(
        """
        latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
        52.5,13.4,38.0,7200,Europe/Berlin,GMT+2

        time,temperature_2m (°C),wind_speed_10m (km/h),temp
        2021-07-14T10:00,25.5,36,15
        2021-07-14T11:00,26.5,18,16
        2021-07-14T12:00,27.5,18,17
        """,
        {"temperature": [15, 16, 17], "air_temperature": [25.5, 26.5, 27.5]},
        "+02:00",
    ),
    "Hydrolab": Sample(
        """
        Hydrolab DS5X 42
        "Log File Name : Weir"

        "Date","Time","","Temp","","pH",""
        "M/D/YYYY","HH:MM:SS","","°C","","Units",""
        7/14/2021,10:00:00,"","15.00","*","7.20",""
        "Power loss from 010170 000000 to 071421 103000"
        "Late probe turn on at 071421 103000"
        "Power loss from 010170 000000 to 071421 104000"
        7/14/2021,11:00:00,"","50.00","#","7.30",""
        """,
        {"temperature": [15, None], "ph": [7.2, 7.3]},
    ),
    "Sea-Bird": Sample(
        """
        * Sea-Bird SBE16plus Data File:
        # nquan = 4
        # name 0 = timeJV2: Time, Instrument [julian days]
        # name 1 = t090C: Temperature [ITS-90, deg C]
        # name 2 = c0S/m: Conductivity [S/m]
        # name 3 = flag:  0.000e+00
        # start_time = Jul 14 2021 10:00:00 [Instrument's time stamp, first data scan]
        *END*
         195.416667    15.0000   4.100000  0.000e+00
         195.458333 -9.990e-29   4.200000  0.000e+00
         195.500000    17.0000   4.300000 -9.990e-29
        """,
        {"temperature": [15, None, None], "conductivity": [41_000, 42_000, None]},
    ),
    "Diver": Sample(
        """
        Data file for DataLogger.
        DATE       : 01/08/2021
        [Logger settings]
          Instrument number       =   UTC+1
          Location                =Well 3
        [Channel 1]
          Identification          =PRESSURE
          Reference level         =400,000   cm
        [Channel 2]
          Identification          =TEMPERATURE
          Reference level         =-4,000    °F
        [Data]
        2
        2021/07/14 10:00:00.0     1074,50      59,00
        2021/07/14 11:00:00.0     1075,50      68,00
        END OF DATA FILE OF DATALOGGER FOR WINDOWS
        """,
        {"temperature": [15, 20], "PRESSURE": [1074.5, 1075.5]},
        "+01:00",
    ),
    "Campbell TOA5": Sample(
        """
        "TOA5","Weir","CR1000","123","CR1000.Std.32","CPU:weir.CR1","456","Hourly"
        "TIMESTAMP","RECORD","Temp_Avg","AirTC_Avg"
        "TS","RN","Deg C","Deg C"
        "","","Avg","Avg"
        "2021-07-14 10:00:00",1,15,25
        "2021-07-14 11:00:00",2,"NAN",26
        """,
        {"temperature": [15, None], "air_temperature": [25, 26]},
    ),
    "QARTOD": Sample(
        "time,ph,ph_qc_agg\n2021-07-14 10:00,7.2,3\n2021-07-14 11:00,2.5,4", {"ph": [7.2, None]}
    ),
    "NEON": Sample(
        "time,pH,pHFinalQF\n2021-07-14 10:00,7.2,0\n2021-07-14 11:00,2.5,1", {"ph": [7.2, None]}
    ),
    "EPA ContDataQC": Sample(
        "time,pH,Flag.pH\n2021-07-14 10:00,7.2,S\n2021-07-14 11:00,2.5,F", {"ph": [7.2, None]}
    ),
    "any file": Sample(
        """
        Zeitbezug:;MESZ
        Messstellen-Name:;Am Wehr

        Datum;Uhrzeit;Leitfähigkeit;Einheit;Status
        14.07.2021;10:00;0,41;mS/cm;ok
        14.07.2021;11:00;420;µS/cm;ok
        14.07.2021;12:00;5;µS/cm;invalid
        """,
        {"conductivity": [410, 420, None]},
        "+02:00",
    ),
}
