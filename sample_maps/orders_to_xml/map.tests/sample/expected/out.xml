<?xml version="1.0" encoding="UTF-8"?>
<Orders>
  <Order id="10248">
    <Date>2026-07-04</Date>
    <Customer>DUBOIS, Chloé</Customer>
    <Item sku="SKU-00011">
      <Amount>336.00</Amount>
    </Item>
    <Item sku="SKU-00014">
      <Amount>139.50</Amount>
      <Note>backordered</Note>
    </Item>
    <Item sku="SKU-00041">
      <Amount>7.70</Amount>
    </Item>
    <Summary>
      <Total>483.20</Total>
    </Summary>
  </Order>
  <Order id="10249">
    <Date>2026-07-05</Date>
    <Customer>MÜLLER, Björn</Customer>
    <Item sku="SKU-00011">
      <Amount>112.00</Amount>
    </Item>
    <Item sku="SKU-00041">
      <Amount>92.40</Amount>
    </Item>
    <Summary>
      <Total>204.40</Total>
    </Summary>
  </Order>
  <Order id="10250">
    <Date>2026-07-06</Date>
    <Customer>COSTA, Inés</Customer>
    <Item sku="SKU-00011">
      <Amount>126.00</Amount>
    </Item>
    <Item sku="SKU-00014">
      <Amount>837.00</Amount>
      <Note>backordered</Note>
    </Item>
    <Summary>
      <Total>963.00</Total>
    </Summary>
  </Order>
  <Order id="10251">
    <Date>2026-07-07</Date>
    <Customer>NAIR, Priya</Customer>
    <Item sku="SKU-00011">
      <Amount>84.00</Amount>
    </Item>
    <Item sku="SKU-00051">
      <Amount>1272.00</Amount>
    </Item>
    <Item sku="SKU-00072">
      <Amount>162.40</Amount>
    </Item>
    <Summary>
      <Total>1518.40</Total>
    </Summary>
  </Order>
  <Order id="10252">
    <Date>2026-07-08</Date>
    <Customer>O'NEIL, Liam</Customer>
    <Item sku="SKU-00011">
      <Amount>392.00</Amount>
    </Item>
    <Summary>
      <Total>392.00</Total>
    </Summary>
  </Order>
  <Order id="10253">
    <Date>2026-07-09</Date>
    <Customer>TANAKA, Hiro</Customer>
    <Item sku="SKU-00014">
      <Amount>167.40</Amount>
    </Item>
    <Item sku="SKU-00042">
      <Amount>88.20</Amount>
      <Note>backordered</Note>
    </Item>
    <Item sku="SKU-00072">
      <Amount>174.00</Amount>
    </Item>
    <Summary>
      <Total>429.60</Total>
    </Summary>
  </Order>
  <Order id="10254">
    <Date>2026-07-10</Date>
    <Customer>HADDAD, Noor</Customer>
    <Item sku="SKU-00011">
      <Amount>420.00</Amount>
    </Item>
    <Item sku="SKU-00041">
      <Amount>177.10</Amount>
    </Item>
    <Item sku="SKU-00051">
      <Amount>1484.00</Amount>
    </Item>
    <Summary>
      <Total>2081.10</Total>
    </Summary>
  </Order>
  <Order id="10255">
    <Date>2026-07-11</Date>
    <Customer>NOVAK, Elena</Customer>
    <Item sku="SKU-00014">
      <Amount>390.60</Amount>
    </Item>
    <Item sku="SKU-00042">
      <Amount>137.20</Amount>
    </Item>
    <Summary>
      <Total>527.80</Total>
    </Summary>
  </Order>
  <Order id="10256">
    <Date>2026-07-12</Date>
    <Customer>DUBOIS, Chloé</Customer>
    <Item sku="SKU-00014">
      <Amount>251.10</Amount>
    </Item>
    <Item sku="SKU-00041">
      <Amount>15.40</Amount>
      <Note>backordered</Note>
    </Item>
    <Summary>
      <Total>266.50</Total>
    </Summary>
  </Order>
  <Order id="10257">
    <Date>2026-07-13</Date>
    <Customer>MÜLLER, Björn</Customer>
    <Item sku="SKU-00041">
      <Amount>84.70</Amount>
      <Note>backordered</Note>
    </Item>
    <Item sku="SKU-00042">
      <Amount>215.60</Amount>
      <Note>backordered</Note>
    </Item>
    <Item sku="SKU-00072">
      <Amount>40.60</Amount>
    </Item>
    <Summary>
      <Total>340.90</Total>
    </Summary>
  </Order>
  <Order id="10258">
    <Date>2026-07-14</Date>
    <Customer>COSTA, Inés</Customer>
    <Item sku="SKU-00042">
      <Amount>88.20</Amount>
      <Note>backordered</Note>
    </Item>
    <Summary>
      <Total>88.20</Total>
    </Summary>
  </Order>
  <Order id="10259">
    <Date>2026-07-15</Date>
    <Customer>NAIR, Priya</Customer>
    <Item sku="SKU-00041">
      <Amount>161.70</Amount>
    </Item>
    <Item sku="SKU-00042">
      <Amount>284.20</Amount>
    </Item>
    <Item sku="SKU-00051">
      <Amount>1431.00</Amount>
      <Note>backordered</Note>
    </Item>
    <Summary>
      <Total>1876.90</Total>
    </Summary>
  </Order>
</Orders>
