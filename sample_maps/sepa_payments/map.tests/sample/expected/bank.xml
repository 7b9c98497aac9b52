<?xml version="1.0" encoding="UTF-8"?>
<Document xmlns="urn:iso:std:iso:20022:tech:xsd:pain.001.001.03">
  <CstmrCdtTrfInitn>
    <GrpHdr>
      <MsgId>RUN-2026-031</MsgId>
      <CreDtTm>2026-07-31T09:30:00</CreDtTm>
      <NbOfTxs>5</NbOfTxs>
      <CtrlSum>2439.95</CtrlSum>
      <InitgPty>
        <Nm>Harbour Hardware</Nm>
      </InitgPty>
    </GrpHdr>
    <PmtInf>
      <PmtInfId>RUN-2026-031-2026-08-03</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>3</NbOfTxs>
      <CtrlSum>1133.55</CtrlSum>
      <PmtTpInf>
        <SvcLvl>
          <Cd>SEPA</Cd>
        </SvcLvl>
      </PmtTpInf>
      <ReqdExctnDt>2026-08-03</ReqdExctnDt>
      <Dbtr>
        <Nm>Harbour Hardware</Nm>
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>DE93999999990000000001</IBAN>
        </Id>
      </DbtrAcct>
      <DbtrAgt>
        <FinInstnId>
          <Othr>
            <Id>NOTPROVIDED</Id>
          </Othr>
        </FinInstnId>
      </DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>R-2205</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">312.40</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Atelier Riviere</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>FR9899999000011234567890144</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice R-2205</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>R-2206</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">732.15</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Muller Gartenbau</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>DE19999999990000123456</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice R-2206</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>R-2202</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">89.00</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Kiln &amp; Kettle</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>IE71TEST99999912345678</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice R-2202</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
    <PmtInf>
      <PmtInfId>RUN-2026-031-2026-08-10</PmtInfId>
      <PmtMtd>TRF</PmtMtd>
      <NbOfTxs>2</NbOfTxs>
      <CtrlSum>1306.40</CtrlSum>
      <PmtTpInf>
        <SvcLvl>
          <Cd>SEPA</Cd>
        </SvcLvl>
      </PmtTpInf>
      <ReqdExctnDt>2026-08-10</ReqdExctnDt>
      <Dbtr>
        <Nm>Harbour Hardware</Nm>
      </Dbtr>
      <DbtrAcct>
        <Id>
          <IBAN>DE93999999990000000001</IBAN>
        </Id>
      </DbtrAcct>
      <DbtrAgt>
        <FinInstnId>
          <Othr>
            <Id>NOTPROVIDED</Id>
          </Othr>
        </FinInstnId>
      </DbtrAgt>
      <ChrgBr>SLEV</ChrgBr>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>R-2207</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">56.90</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Nordlicht Cycles</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>DE63999999990000654321</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice R-2207</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
      <CdtTrfTxInf>
        <PmtId>
          <EndToEndId>R-2208</EndToEndId>
        </PmtId>
        <Amt>
          <InstdAmt Ccy="EUR">1249.50</InstdAmt>
        </Amt>
        <Cdtr>
          <Nm>Casa Verde</Nm>
        </Cdtr>
        <CdtrAcct>
          <Id>
            <IBAN>ES7099990001450200051332</IBAN>
          </Id>
        </CdtrAcct>
        <RmtInf>
          <Ustrd>Invoice R-2208</Ustrd>
        </RmtInf>
      </CdtTrfTxInf>
    </PmtInf>
  </CstmrCdtTrfInitn>
</Document>
